mod coverage;
mod with_shared;

use super::*;

#[test]
fn a_small_or_unanimous_sample_is_not_corrected() {
    let sample = |size: usize, wrong: usize| {
        Vec::from_iter((0..size).map(|at| (at % 2 == 0 && at >= wrong, at % 2 == 0)))
    };
    let rest = [true, true, true, false].repeat(100);
    for plain in [sample(98, 20), sample(200, 0)] {
        let found = corrected_rate(&plain, &rest).unwrap();
        assert_eq!((found.is_corrected, found.estimate), (false, found.by_people));
    }
    let found = corrected_rate(&sample(100, 20), &rest).unwrap();
    assert!(found.is_corrected && found.by_people < found.estimate && found.estimate < found.by_grader);
    assert_eq!(corrected_rate(&[], &rest), None);
}

fn interval_of(passes: &[usize], trials: usize) -> Option<Interval> {
    pass_rate(&Vec::from_iter(passes.iter().map(|&passed| Tally { passed, trials }))).unwrap().interval
}

/// The ends were worked out with SciPy.
#[test]
fn the_pass_rate_has_wilsons_interval_with_t_on_the_effective_trials() {
    for (why, passes, trials, (expected_low, expected_high)) in [
        ("between the tasks and the trials", [vec![4; 16], vec![2; 4]].concat(), 4, (0.764090, 0.961551)),
        ("a small group", vec![4, 2, 1], 4, (0.075369, 0.960072)),
        ("never more than the trials", vec![2, 2, 2, 3], 4, (0.228467, 0.848080)),
        ("one trial each", [vec![1; 7], vec![0; 3]].concat(), 1, (0.357216, 0.907381)),
        ("no spread", vec![2; 10], 4, (0.209093, 0.790907)),
        ("few tasks with a failure", [vec![4; 17], vec![3; 3]].concat(), 4, (0.763677, 0.995119)),
    ] {
        let (low, high) = interval_of(&passes, trials).unwrap();
        let error = (low - expected_low).abs().max((high - expected_high).abs());
        assert!(error <= 1e-6, "{why}: {low} to {high}");
    }
}

#[test]
fn a_sweep_reaches_the_end_of_the_scale_and_one_mixed_task_has_no_interval() {
    for tasks in 1..40 {
        assert_eq!(interval_of(&vec![4; tasks], 4).unwrap().1, 1.0);
        assert_eq!(interval_of(&vec![0; tasks], 4).unwrap().0, 0.0);
    }
    assert_eq!(interval_of(&[3], 4), None);
}

#[test]
fn an_unfinished_queue_gives_a_range_that_holds_the_finished_interval() {
    let done = Strata {
        flagged: 10,
        flagged_failures: 8,
        unflagged: 90,
        sampled: 9,
        sampled_failures: 1,
        ..Strata::default()
    };
    let (early, late) = (
        Strata { flagged_failures: 5, flagged_waiting: 4, ..done }.failure_rate().unwrap(),
        done.failure_rate().unwrap(),
    );
    assert_eq!((early.estimate, late.estimate, late.missed), (None, Some(0.18), 10.0));
    assert!(early.interval.0 < late.interval.0 && late.interval.1 < early.interval.1);
    assert_eq!(Strata { sampled: 0, sampled_failures: 0, ..done }.failure_rate(), None);
}
