use std::collections::HashSet;

use stepmark_model::{Draw, ThemeText, WorklistId};

use super::*;
use crate::sampling::draw;

const RULES: ThemeId = ThemeId(1);
const LOOKUPS: ThemeId = ThemeId(2);

fn theme(id: ThemeId) -> Theme {
    Theme { id, text: ThemeText { name: format!("Theme {id}"), ..ThemeText::default() }, ..Theme::default() }
}

fn both() -> Catalogue {
    Catalogue::new(vec![theme(RULES), theme(LOOKUPS)])
}

fn label(theme: ThemeId, trajectory: i64, shows: bool) -> ThemeLabel {
    ThemeLabel { theme, trajectory: TrajectoryId(trajectory), shows, ..ThemeLabel::default() }
}

/// A run of `size` failures, the higher the id the more suspicious, of which all that were drawn have been read.
fn drawn_run(size: i64, how: &Draw) -> RunReading {
    let all = Vec::from_iter((0..size).map(|id| (TrajectoryId(id), id as f64 / size as f64)));
    let mut candidates = Vec::new();
    let read = Vec::from_iter(draw(how, &mut candidates, &all).into_iter().map(|(id, _)| id));
    let ids: HashSet<TrajectoryId> = all.iter().map(|(id, _)| *id).collect();
    let draws = vec![RunDraw {
        queue: WorklistId(1),
        population: Population::Failures,
        drift: Drift::default(),
        candidates,
        read: read.iter().copied().collect(),
        deleted: HashSet::new(),
    }];
    RunReading { trajectories: ids.clone(), failures: ids, read, draws, ..RunReading::default() }
}

fn random(share: f64, seed: u32) -> Draw {
    Draw { top_share: 0.0, sample_share: share, seed, ..Draw::default() }
}

/// With every trajectory that was read checked.
fn counted(run: &RunReading, shows: impl Fn(usize, i64) -> bool) -> ThemeCount {
    let labels =
        Vec::from_iter(run.read.iter().enumerate().map(|(place, id)| label(RULES, id.0, shows(place, id.0))));
    count_theme(&theme(RULES), ThemeState::Open, &Findings::new(&both(), &labels), run)
}

#[test]
fn a_random_draw_gives_wilson_s_interval_and_a_ranked_one_no_rate() {
    let count = counted(&drawn_run(100, &random(0.1, 1)), |place, _| place < 5);
    let share = count.share.unwrap();
    assert_eq!((count.trajectories, share.estimate, share.checked, share.population), (5, 0.5, 10, 100));
    assert!((share.ci.0 - 0.2366).abs() < 1e-4 && (share.ci.1 - 0.7634).abs() < 1e-4);

    let ranked = Draw { top_share: 0.1, sample_share: 0.0, ..Draw::default() };
    let count = counted(&drawn_run(100, &ranked), |_, _| true);
    assert_eq!((count.trajectories, count.share), (10, None));
}

#[test]
fn filed_examples_alone_give_no_rate() {
    let run = drawn_run(100, &random(0.1, 1));
    let labels = Vec::from_iter(run.read[..4].iter().map(|id| label(RULES, id.0, true)));
    let count = count_theme(&theme(RULES), ThemeState::Open, &Findings::new(&both(), &labels), &run);
    assert_eq!((count.trajectories, count.checked, count.unchecked, count.share), (4, 4, 6, None));
}

#[test]
fn a_weighted_draw_is_unbiased_and_its_interval_covers_the_truth() {
    // Three in ten, and far more of the suspicious.
    let has_it = |id: i64| id >= 180 || id % 9 < 2;
    let truth = (0..200).filter(|&id| has_it(id)).count() as f64 / 200.0;
    let shares = Vec::from_iter((0..300).map(|seed| {
        let how = Draw { top_share: 0.1, sample_share: 0.15, seed, ..Draw::default() };
        counted(&drawn_run(200, &how), |_, id| has_it(id)).share.unwrap()
    }));
    let mean = shares.iter().map(|share| share.estimate).sum::<f64>() / 300.0;
    assert!((mean - truth).abs() < 0.01, "{mean} against {truth}");
    assert!(shares.iter().filter(|share| (share.ci.0..=share.ci.1).contains(&truth)).count() >= 280);
}

#[test]
fn a_merged_theme_is_checked_only_where_every_part_was() {
    let merged = Catalogue::new(vec![theme(RULES), Theme { merged_into: Some(RULES), ..theme(LOOKUPS) }]);
    let labels = [
        label(RULES, 1, false),
        label(LOOKUPS, 1, true),
        label(RULES, 2, false),
        label(RULES, 3, false),
        label(LOOKUPS, 3, false),
    ];
    let shows =
        |catalogue| [1, 2, 3].map(|id| Findings::new(catalogue, &labels).shows(RULES, TrajectoryId(id)));
    assert_eq!(shows(&merged), [Some(true), None, Some(false)]);
    assert_eq!(shows(&both()), [Some(false); 3]);
}

#[test]
fn fixed_needs_a_check_in_its_run_and_an_example_since_brings_it_back() {
    let fixed = Theme { fixed_in: Some(RunId(2)), ..theme(RULES) };
    let state = |labels: &[ThemeLabel]| Findings::new(&both(), labels).state(&fixed, |id| Some(RunId(id.0)));
    assert_eq!(state(&[label(RULES, 1, true)]), ThemeState::Open);
    assert_eq!(state(&[label(RULES, 1, true), label(RULES, 2, false)]), ThemeState::Fixed);
    assert_eq!(state(&[label(RULES, 2, false), label(RULES, 3, true)]), ThemeState::Back);
}

#[test]
fn themes_settle_after_ten_examples_with_nothing_new() {
    let novelty = |new_at: usize, unsorted: usize| {
        let run = drawn_run(20, &random(1.0, 1));
        let theme_at = |place| if place == new_at { LOOKUPS } else { RULES };
        let labels = run
            .read
            .iter()
            .enumerate()
            .map(|(place, id)| label(theme_at(place), id.0, place < 20 - unsorted));
        let findings = Findings::new(&both(), &Vec::from_iter(labels));
        let Novelty { since_last_new, has_settled, .. } =
            reading(&[RULES, LOOKUPS], &findings, &run).novelty.unwrap();
        (since_last_new, has_settled)
    };
    assert_eq!([novelty(9, 0), novelty(10, 0), novelty(1, 2)], [(10, true), (9, false), (16, false)]);
}

#[test]
fn a_shift_is_of_the_whole_run_and_unknown_without_two_draws() {
    let of = |failures, showing| counted(&drawn_run(failures, &random(1.0, 1)), |place, _| place < showing);
    // The same ten trajectories are a greater part of fewer failures.
    let level = shift(of(40, 10), of(20, 10), [100, 100]);
    assert_eq!((level.direction, level.rates), (Direction::Level, Some([0.1, 0.1])));

    let sampled = |showing| counted(&drawn_run(200, &random(0.1, 1)), |place, _| place < showing);
    let moved = |before, after| {
        let ThemeShift { direction, is_clear, .. } = shift(sampled(before), sampled(after), [400, 400]);
        (direction, is_clear)
    };
    assert_eq!([moved(10, 0), moved(5, 7)], [(Direction::Fell, true), (Direction::Rose, false)]);
    let undrawn = ThemeCount { share: None, ..sampled(0) };
    assert_eq!(shift(sampled(10), undrawn, [400, 400]).direction, Direction::Unknown);
}
