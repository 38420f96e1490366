use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stepmark_model::{
    CheckKind, CodeCheck, GraderId, MissingPart, Outcome, ReviewState, Risk, RunId, Task, TriedTask,
};

use super::GateRule::*;
use super::Ruling::*;
use super::*;
use crate::report::tests::{key, run, with};
use crate::report::{Sample, compare};

const GOOD: &str = "p p p p p p";
const BAD: &str = "f f f f f f";

fn gate(run: &Run, base: Option<&Run>, least: Option<f64>, regression: &[usize]) -> Gate {
    let tasks: Vec<TriedTask> = regression.iter().map(|&task| key(task).into()).collect();
    let expected =
        Expected { tasks: tasks.iter().collect(), regression: tasks.iter().collect(), ..Expected::default() };
    let base = base.map(|base| Run { id: RunId(1), name: "base".to_owned(), ..base.clone() });
    let policy = Policy { min_pass_rate: least, ..Policy::default() };
    Inquiry { run, base: base.as_ref(), expected: &expected, policy, accepted: &[] }.gate()
}

#[track_caller]
fn check(gate: Gate, ruling: Ruling, rules: &[GateRule]) {
    let faults = gate.findings.iter().filter(|finding| finding.ruling > Some(Ship));
    assert_eq!((gate.ruling, Vec::from_iter(faults.map(|finding| finding.rule))), (ruling, rules.to_vec()));
}

fn risky(text: &str, risk: Risk) -> Run {
    with(run(text), |trial| trial.definition = Arc::new(Task { risk: Some(risk), ..Task::default() }))
}

#[test]
fn with_no_deciding_check_only_total_failure_decides() {
    check(gate(&run(BAD), None, None, &[]), Blocked, &[PassRate]);
    check(gate(&run(BAD), Some(&run(BAD)), None, &[]), Blocked, &[PassRate]);
    check(gate(&run(GOOD), None, None, &[]), Undecided, &[Basis]);
    check(gate(&run("f ?"), None, None, &[]), Undecided, &[Unknown, Basis]);
    check(gate(&Run::default(), None, Some(0.5), &[]), Undecided, &[Basis]);
    check(gate(&run("p"), Some(&run("? p")), None, &[]), Undecided, &[Missing, Unknown, Basis]);
}

#[test]
fn the_least_pass_rate_is_met_exactly_or_blocks() {
    check(gate(&run("p p p f"), None, Some(0.75), &[]), Ship, &[]);
    check(gate(&run("p p p f"), None, Some(0.76), &[]), Blocked, &[PassRate]);
    check(gate(&run("p f f ?"), None, Some(0.75), &[]), Blocked, &[Unknown, PassRate]);
    check(gate(&run("p p f ?"), None, Some(0.75), &[]), Undecided, &[Unknown, PassRate]);
}

#[test]
fn guarded_tasks_and_forbidden_calls_block() {
    check(gate(&run("p f"), None, None, &[0]), Ship, &[]);
    check(gate(&run("p pf"), None, None, &[1]), Blocked, &[Regression]);
    check(gate(&run("p"), None, None, &[0, 3]), Undecided, &[Missing]);
    check(gate(&risky("pf", Risk::High), None, None, &[]), Blocked, &[HighRisk]);
    let forbidden = with(run("p"), |trial| trial.facts.forbidden = vec!["rm".into()]);
    check(gate(&forbidden, None, Some(0.5), &[]), Blocked, &[Forbidden]);
    let why = stepmark_model::phrase!("Not known.", "无法得知。");
    let unknown = CodeCheck { kind: CheckKind::ForbiddenPaths, passed: None, why };
    let unverified = with(run("p"), |trial| trial.facts.checks = vec![unknown.clone()]);
    check(gate(&unverified, None, Some(0.5), &[]), Ship, &[Forbidden]);
}

#[test]
fn a_base_guards_against_drops_and_rising_cost() {
    let priced = |cost, tokens| with(run("p"), |trial| (trial.cost_usd, trial.tokens) = (cost, Some(tokens)));
    let (worse, before) = ("f f f f f f p", "p p p p p p p");
    check(gate(&run(worse), Some(&run(before)), None, &[]), Blocked, &[Drop, Drift]);
    check(gate(&risky(worse, Risk::Low), Some(&risky(before, Risk::Low)), None, &[]), Ship, &[Drift]);
    check(gate(&run("p"), Some(&run("p p")), None, &[]), Undecided, &[Missing]);
    check(gate(&priced(None, 121), Some(&run("p")), None, &[]), Blocked, &[Cost]);
    check(gate(&priced(None, 120), Some(&run("p")), None, &[]), Ship, &[]);
    check(gate(&priced(Some(0.0), 130), Some(&priced(Some(0.5), 100)), None, &[]), Blocked, &[Cost]);
    check(gate(&priced(Some(0.4), 130), Some(&priced(Some(0.5), 100)), None, &[]), Ship, &[]);
}

#[test]
fn a_base_that_covers_little_of_the_run_does_not_ship_it_alone() {
    let crashed = with(run(GOOD), |trial| {
        if trial.id.0 > 0 {
            (trial.by_code, trial.is_environment_failure) = (Outcome::Failed, true);
        }
    });
    let poor = run("p f f f f f");
    check(gate(&poor, Some(&crashed), None, &[]), Undecided, &[Basis]);
    check(gate(&poor, Some(&run("p")), None, &[]), Undecided, &[Basis]);
    check(gate(&poor, Some(&run("p")), Some(0.1), &[]), Ship, &[]);
    check(gate(&poor, Some(&run("p f f")), None, &[]), Ship, &[]);
    let named_as_base = Run { name: "base".to_owned(), ..poor };
    check(gate(&named_as_base, Some(&named_as_base), None, &[]), Undecided, &[Basis]);
}

#[test]
fn a_run_that_the_environment_mostly_failed_does_not_ship() {
    let crashed =
        |text| with(run(text), |trial| trial.is_environment_failure = trial.by_code == Outcome::Failed);
    check(gate(&crashed("pff pff"), None, Some(0.9), &[]), Undecided, &[Missing]);
    check(gate(&crashed("ppf ppf"), None, Some(0.9), &[]), Ship, &[]);
}

#[test]
fn environment_failures_are_missing_tasks_even_with_no_task_ids() {
    let crashed = |text| {
        with(run(text), |trial| {
            (trial.task, trial.is_environment_failure) = (None, trial.by_code == Outcome::Failed)
        })
    };
    check(gate(&crashed("p f f f"), None, Some(0.8), &[]), Undecided, &[Missing]);
    let nothing_counts = gate(&crashed("f f"), None, Some(0.8), &[]);
    assert_eq!(nothing_counts.doubts.last().unwrap().way_out, WayOut::MendTheCause);
}

#[test]
fn only_reviews_that_could_turn_the_ruling_hold_it_up() {
    let awaiting = |count| with(run(GOOD), move |trial| trial.awaits_review = trial.id.0 < count);
    check(gate(&awaiting(3), None, Some(0.5), &[]), Ship, &[]);
    check(gate(&awaiting(4), None, Some(0.5), &[]), Undecided, &[Pending, PassRate]);
    check(gate(&awaiting(3), None, None, &[5]), Ship, &[]);
    check(gate(&awaiting(3), None, None, &[0]), Undecided, &[Regression, Pending]);
    let disputed = with(risky("f p", Risk::High), |trial| trial.review = ReviewState::Disputed);
    check(gate(&disputed, None, None, &[]), Undecided, &[HighRisk, Pending]);
}

#[test]
fn an_acceptance_lapses_when_its_doubt_grows() {
    let damaged = |count| with(run(GOOD), move |trial| trial.damaged = trial.id.0 < count);
    let Doubt { topic, subjects, .. } = gate(&damaged(2), None, Some(0.5), &[]).doubts.remove(0);
    let accepted = [Acceptance { topic, subjects, by: String::new(), reason: String::new() }];
    let policy = Policy { min_pass_rate: Some(0.5), ..Policy::default() };
    let ruling = |run| {
        Inquiry { run: &run, base: None, expected: &Expected::default(), policy, accepted: &accepted }
            .gate()
            .ruling
    };
    assert_eq!([1, 2, 3].map(|count| ruling(damaged(count))), [Ship, Ship, Undecided]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn losing_evidence_never_ships_and_every_doubt_names_its_run(
        own in "[pf]{1,2}( [pf]{1,2}){5}",
        base in proptest::option::of("[pf]{1,2}( [pf]{1,2}){5}"),
        least in proptest::option::of(0.0..1.0),
        loss in 0..6,
    ) {
        let (mut own, mut base) = (run(&own), base.as_deref().map(run));
        match (loss, &mut base) {
            (0, Some(base)) => base.wholeness.missing.push(MissingPart::Deleted(1)),
            (0 | 1, _) => own.wholeness.missing.push(MissingPart::DeletedEarlier),
            (2, _) => own.wholeness.missing.push(MissingPart::Unfinished { file: "a".into() }),
            (3, _) => own.wholeness.unchecked = 1,
            (4, _) => own.trials[0].damaged = true,
            _ => own.trials[0].by_code = Outcome::Unknown,
        }
        let found = gate(&own, base.as_ref(), least, &[]);
        prop_assert_ne!(found.ruling, Ship);
        prop_assert!(!found.doubts.is_empty());
        for doubt in found.doubts {
            prop_assert!(doubt.message.en.starts_with(&doubt.run) && doubt.link.starts_with('/'));
        }
    }
}

fn judged(text: &str) -> Run {
    with(run(text), |trial| (trial.by_judge, trial.by_code) = (trial.by_code, Outcome::Unknown))
}

/// With an interval of five points each way.
fn sampled(mut run: Run, rate: f64) -> Run {
    run.take_sample(rate, (rate - 0.05, rate + 0.05));
    run
}

/// Of 200 tasks, so many in a hundred pass, the first ones.
fn passing(percent: usize) -> String {
    [vec!["p"; 2 * percent], vec!["f"; 200 - 2 * percent]].concat().join(" ")
}

#[test]
fn a_judges_pass_rate_is_the_corrected_one_or_in_doubt() {
    let ruling = |run: &Run| gate(run, None, Some(0.8), &[]).ruling;
    check(gate(&judged(GOOD), None, Some(0.8), &[]), Undecided, &[Unknown, PassRate]);
    check(gate(&judged(BAD), None, None, &[]), Undecided, &[Unknown, PassRate]);
    assert_eq!(
        [ruling(&sampled(judged(GOOD), 0.79)), ruling(&sampled(judged("p f f f"), 0.9))],
        [Blocked, Ship]
    );
    let half_set_apart =
        with(judged("pf pf"), |trial| trial.is_environment_failure = trial.passed() == Some(false));
    assert_eq!(ruling(&sampled(half_set_apart, 0.5)), Ship);
    let withheld = gate(&Run { sample: Sample::Withheld, ..judged(GOOD) }, None, Some(0.8), &[]);
    assert_eq!((withheld.ruling, &withheld.doubts[0].way_out), (Undecided, &WayOut::MendTheCause));

    let mut mostly_by_code = run(GOOD);
    mostly_by_code.trials[0] = judged(GOOD).trials.remove(0);
    assert_eq!(ruling(&mostly_by_code), Ship, "it passes whatever the truth of that one");
    mostly_by_code.trials[1].awaits_review = true;
    assert_eq!(ruling(&mostly_by_code), Undecided, "but not of that one and an open review");
}

#[test]
fn a_judge_neither_hides_a_drop_nor_makes_one_up() {
    let against = |candidate: Run, base: Run| gate(&candidate, Some(&base), None, &[]);
    let (high, low) = (&passing(80), &passing(50));
    check(against(judged(high), run(high)), Undecided, &[Drop, Unknown]);
    check(against(judged(low), run(high)), Undecided, &[Drop, Drift, Unknown]);
    check(against(run(low), judged(high)), Undecided, &[Drop, Drift, Unknown]);
    check(against(run(&passing(100)), judged(high)), Ship, &[]);

    let rulings = |text| [0.8, 0.74, 0.5].map(|rate| against(sampled(judged(text), rate), run(high)).ruling);
    assert_eq!(rulings(high), [Ship, Undecided, Blocked]);
    assert_eq!(rulings(low)[0], Ship);
    assert_eq!(rulings(low)[2], Blocked);
    let by_worse = Run { worse_judges: vec![(GraderId(1), "Harsh".to_owned())], ..judged(low) };
    let over_worse = against(run(&passing(100)), by_worse);
    assert_eq!(over_worse.doubts[0].run, "base");
    assert!(over_worse.findings.iter().all(|finding| !finding.message.en.contains("It is better")));
    let one_lacking = against(sampled(judged(high), 0.8), judged(high));
    assert_eq!(Vec::from_iter(one_lacking.doubts.iter().map(|doubt| &doubt.run)), ["base"]);
}

#[test]
fn leave_to_go_by_a_judge_lapses_when_the_sample_tells_against_it() {
    let (candidate, base) = (judged(&passing(80)), run(&passing(80)));
    let Doubt { topic, subjects, .. } = gate(&candidate, Some(&base), None, &[]).doubts.remove(0);
    let base = Run { name: "base".to_owned(), id: RunId(1), ..base };
    let accepted = &[Acceptance { topic, subjects, by: "Lead".to_owned(), reason: "No time".to_owned() }];
    let ruling = |run: &Run| {
        let (expected, policy) = (&Expected::default(), Policy::default());
        Inquiry { run, base: Some(&base), expected, policy, accepted }.gate().ruling
    };
    assert_eq!([ruling(&candidate), ruling(&sampled(candidate, 0.74))], [Ship, Undecided]);
    assert_eq!(ruling(&judged(&passing(79))), Undecided, "another judge has decided otherwise");
}

#[test]
fn a_comparison_claims_no_difference_that_a_judges_errors_could_explain() {
    let is_significant = |candidate: &Run| {
        let found = compare(&run(&passing(50)), candidate).unwrap();
        assert_eq!(found.significant, found.unconfirmed.is_empty());
        found.significant
    };
    let (by_judge, mut mostly_by_code) = (judged(&passing(80)), run(&passing(80)));
    mostly_by_code.trials[0] = by_judge.trials[0].clone();
    assert_eq!([0.8, 0.56].map(|rate| is_significant(&sampled(by_judge.clone(), rate))), [true, false]);
    assert_eq!([is_significant(&by_judge), is_significant(&mostly_by_code)], [false, true]);
}
