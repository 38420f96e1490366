use stepmark_model::{Outcome, TrajectoryId, phrase};

use super::*;
use crate::agreement::{Metric, Undefined};
use crate::examples::{answers, reviews, rubric};

fn raters() -> Vec<String> {
    ["1", "2", "3"].map(String::from).into()
}

fn measured(all: &[Vec<Review>], unit_of: fn(TrajectoryId) -> usize) -> Vec<Measure> {
    measures(&rubric(), &rated_items(&all.concat(), unit_of), &raters())
}

#[test]
fn each_scale_has_its_metric_and_each_of_several_categories_its_row() {
    let all = [
        reviews(1, &["faults=slow;rude why=a", "faults=slow why=b"]),
        reviews(2, &["faults=rude", "faults=rude"]),
    ];
    let rows = measured(&all, |id| id.0 as usize);
    let kinds = Vec::from_iter(rows.iter().map(|row| (row.key(), row.table.metric)));
    let expected = [
        ("sound", Metric::Nominal),
        ("done", Metric::Ordinal),
        ("faults:slow", Metric::Nominal),
        ("faults:rude", Metric::Nominal),
        ("tone", Metric::Interval),
    ];
    assert_eq!(kinds, expected.map(|(key, metric)| (key.to_owned(), metric)));
    assert_eq!((rows[2].table.percent_agreement(), rows[2].reliability.alpha), (Ok(1.0), Ok(1.0)));
    assert_eq!(rows[3].table.percent_agreement(), Ok(0.5));
    assert_eq!(rows[4].reliability.alpha, Err(Undefined::NoOverlap));
}

#[test]
fn abstentions_are_counted_apart_and_trials_of_a_task_are_one_unit() {
    let all = [
        reviews(1, &["sound@a=yes sound@b=no", "sound@a=yes sound@b=yes"]),
        reviews(2, &["sound@a=no", "sound@a=no", "sound@a=cannot_judge"]),
        reviews(3, &["sound@a=no", "sound@a=not_applicable"]),
    ];
    let rows = measured(&all, |id| id.0.max(2) as usize);
    let (row, applies) = (&rows[0], &rows[1]);
    assert_eq!((row.table.paired().count(), row.table.unanimous(), row.reliability.units), (3, 2, 1));
    assert_eq!((row.cannot_judge, row.not_applicable), (1, 1));
    assert_eq!(
        (&applies.aspect, applies.table.paired().count(), applies.table.unanimous()),
        (&Aspect::Applies, 4, 3)
    );
}

#[test]
fn the_confusion_table_counts_pairs_and_names_the_levels_confused_most() {
    let all = [reviews(1, &["done=all", "done=most", "done=most"]), reviews(2, &["done=none", "done=most"])];
    let done = measured(&all, |id| id.0 as usize).remove(1);
    assert_eq!(done.confusion(), [[0, 2, 0], [0, 1, 1], [0, 0, 0]]);
    assert_eq!((done.most_confused(), done.distribution()), (Some((0, 1, 2)), vec![1, 3, 1]));
    assert_eq!(Vec::from_iter(done.leanings.iter().map(|each| each.offset)), [0.0, 0.125, -0.25]);
}

#[test]
fn disagreements_are_among_first_answers_and_a_split_on_passing_is_the_worst() {
    let mut all =
        reviews(1, &["done=all tone=1 why=a sound@a=yes", "done=most tone=cannot_judge why=b sound@a=no"]);
    all[1].latest = answers("done=all tone=2");
    all.extend(reviews(2, &["done=most", "done=none"]));
    let rubric = rubric();
    let severity = |item: Rated| item.severity(rubric.criterion(&item.question.criterion)?);
    let found = Vec::from_iter(rated_items(&all, |_| 0).into_iter().filter_map(severity));
    assert_eq!(found, [(false, 1.5), (false, 1.0), (true, 1.5)]);
}

#[test]
fn the_score_gap_weighs_trajectories_equally_and_uses_first_answers() {
    // Scores of 1, 0.5 and 0 differ by two thirds on average; then two scores are equal.
    let mut all =
        [reviews(1, &["done=all", "done=most", "done=none"]), reviews(2, &["done=all", "done=all"])].concat();
    all[2].latest = answers("done=all");
    let found = score_gap(&rubric(), &all, &raters(), |id| id.0 as usize).unwrap();
    assert!((found.gap - 1.0 / 3.0).abs() < 1e-12);
    assert_eq!((found.trajectories, found.interval, found.leanings[2].offset), (2, None, -0.75));
    assert_eq!(score_gap(&rubric(), &all[..1], &raters(), |_| 0), None);
}

#[test]
fn steps_are_compared_within_each_trajectory_first() {
    let found = step_agreement(&[(0, 10, vec![3, 3, 4]), (1, 5, vec![1, 5]), (2, 2, vec![1])]).unwrap();
    assert_eq!(
        (found.trajectories, found.same, found.within_one, found.median_gap),
        (2, 1.0 / 6.0, 0.5, 1.0)
    );
    assert!((found.chance - 0.15).abs() < 1e-12);
}

#[test]
fn a_suggestion_takes_new_tasks_and_balances_rare_outcomes_and_flags() {
    let traits = |id: i64| Traits {
        trajectory: TrajectoryId(id),
        unit: id as usize / 2,
        outcome: if id % 10 == 0 { Outcome::Failed } else { Outcome::Passed },
        flag: (id == 33).then(|| "rare".to_owned()),
    };
    let all: Vec<Traits> = (0..100).map(traits).collect();
    let chosen = varied(&all, &[0, 1], 10);
    assert_eq!(std::collections::HashSet::<i64>::from_iter(chosen.iter().map(|id| id.0 / 2)).len(), 10);
    assert_eq!(chosen.iter().filter(|id| id.0 % 10 == 0).count(), 5);
    assert!(chosen.contains(&TrajectoryId(33)) && chosen.iter().all(|id| *id > TrajectoryId(3)));
    assert_eq!(varied(&all, &[], 500).len(), 100);
}

#[test]
fn a_change_shows_the_words_that_differ() {
    let mut old = rubric();
    old.criteria[0].levels[0].anchor = phrase!("It is the right step to take", "这一步是对的");
    let mut new = old.clone();
    assert_eq!(changes(&old, &new), []);
    new.criteria[0].levels[0].anchor = phrase!("It is the safe step to take", "这一步是稳的");
    new.criteria.pop();
    let found = changes(&old, &new);
    let edits = |parts: [&str; 4]| {
        let [before, removed, added, after] = parts.map(String::from);
        [Edit::Kept(before), Edit::Removed(removed), Edit::Added(added), Edit::Kept(after)]
    };
    assert_eq!(found[0].edits, edits(["It is the ", "right", "safe", " step to take"]));
    assert_eq!(found[1].edits, edits(["这一步是", "对", "稳", "的"]));
    assert!(matches!(&found[2].edits[..], [Edit::Removed(_)]));
}
