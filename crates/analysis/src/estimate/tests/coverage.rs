//! Seeded simulations of how often each interval holds the truth. They print the table in `docs/statistics.md`.

use fastrand::Rng;
use stepmark_model::TrajectoryId;

use crate::agreement::{Metric, Rating, Table, mean_interval};
use crate::estimate::{Interval, Strata, Tally, corrected_rate, paired_difference, pass_rate};
use crate::examples::rubric;
use crate::judging::{Basis, Compared, Said, check};

const ROUNDS: usize = 2000;
/// Each of these rounds draws 2,000 resamples.
const BOOTSTRAP_ROUNDS: usize = 1000;
const PASS_RATES: [f64; 6] = [0.5, 0.7, 0.8, 0.9, 0.95, 0.97];
/// Between two trials of one task.
const CORRELATIONS: [f64; 4] = [0.0, 0.2, 0.5, 0.8];
/// Tasks, and trials of each.
const DESIGNS: [(usize, usize); 8] = [(10, 1), (20, 1), (100, 1), (5, 4), (10, 8), (20, 4), (20, 8), (50, 4)];

struct Coverage {
    /// The share of rounds that gave an interval.
    shown: f64,
    /// The share of those intervals that held the truth.
    held: f64,
}

fn simulate(rounds: usize, truth: f64, round: impl Fn(&mut Rng) -> Option<Interval>) -> Coverage {
    let mut random = Rng::with_seed(1);
    let intervals: Vec<Interval> = (0..rounds).filter_map(|_| round(&mut random)).collect();
    let held = intervals.iter().filter(|(low, high)| (low - 1e-12..=high + 1e-12).contains(&truth)).count();
    Coverage { shown: intervals.len() as f64 / rounds as f64, held: held as f64 / intervals.len() as f64 }
}

fn print_row(interval: &str, design: &str, settings: &[Coverage]) {
    let range = |share: fn(&Coverage) -> f64| {
        let percents = || settings.iter().map(|setting| (100.0 * share(setting)).round() as u32);
        let (low, high) = (percents().min().unwrap(), percents().max().unwrap());
        if low == high { format!("{low}%") } else { format!("{low}–{high}%") }
    };
    println!("| {interval} | {design} | {} | {} |", range(|each| each.held), range(|each| each.shown));
}

/// One task's trials, from Pólya's urn: each outcome makes its like more likely.
fn outcomes(random: &mut Rng, trials: usize, rate: f64, correlation: f64) -> Vec<bool> {
    let (mut passing, mut all) = (rate * (1.0 - correlation), 1.0 - correlation);
    let trial = |_| {
        let passed = random.f64() < passing / all;
        passing += f64::from(passed) * correlation;
        all += correlation;
        passed
    };
    (0..trials).map(trial).collect()
}

fn tally(outcomes: &[bool]) -> Tally {
    Tally { passed: outcomes.iter().filter(|passed| **passed).count(), trials: outcomes.len() }
}

fn at_each_rate_and_correlation(coverage: impl Fn(f64, f64) -> Coverage) -> Vec<Coverage> {
    PASS_RATES.iter().flat_map(|&rate| CORRELATIONS.map(|correlation| coverage(rate, correlation))).collect()
}

/// `trials` has each task's number of trials.
fn of_pass_rate(trials: &[usize]) -> Vec<Coverage> {
    at_each_rate_and_correlation(|rate, correlation| {
        simulate(ROUNDS, rate, |random| {
            let tasks = trials.iter().map(|&trials| tally(&outcomes(random, trials, rate, correlation)));
            pass_rate(&Vec::from_iter(tasks))?.interval
        })
    })
}

/// The candidate finds the same tasks hard as the base, and loses one pass in twenty.
fn of_difference(tasks: usize, trials: usize) -> Vec<Coverage> {
    const LOST: f64 = 0.05;
    at_each_rate_and_correlation(|rate, correlation| {
        simulate(ROUNDS, -rate * LOST, |random| {
            let task = |_| {
                let mut base = outcomes(random, 2 * trials, rate, correlation);
                let mut candidate = base.split_off(trials);
                candidate.iter_mut().for_each(|passed| *passed &= random.f64() >= LOST);
                (tally(&candidate), tally(&base))
            };
            paired_difference(&Vec::from_iter((0..tasks).map(task)))?.interval
        })
    })
}

/// The flagged are all reviewed, so they add no error and are left out.
fn of_queue(unflagged: usize, sampled: usize) -> [Coverage; 5] {
    [1, 2, 5, 10, 30].map(|percent| {
        let failures = unflagged * percent / 100;
        simulate(ROUNDS, failures as f64 / unflagged as f64, |random| {
            let drawn = random.choose_multiple(0..unflagged, sampled);
            let sampled_failures = drawn.into_iter().filter(|&place| place < failures).count();
            let strata = Strata { unflagged, sampled, sampled_failures, ..Strata::default() };
            Some(strata.failure_rate()?.interval)
        })
    })
}

/// People check some of 250 tasks' 4 trials, and the judge is wrong on one in ten. The truth is those trials' own rate.
fn of_corrected_rate(verdicts: usize) -> Vec<Coverage> {
    at_each_rate_and_correlation(|rate, correlation| {
        simulate(ROUNDS, 0.0, |random| {
            let mut truths: Vec<bool> =
                (0..250).flat_map(|_| outcomes(random, 4, rate, correlation)).collect();
            random.shuffle(&mut truths);
            let truth = tally(&truths).rate();
            let judged =
                Vec::from_iter(truths.into_iter().map(|truth| (truth, truth ^ (random.f64() < 0.1))));
            let (sample, rest) = judged.split_at(verdicts);
            let (low, high) =
                corrected_rate(sample, &Vec::from_iter(rest.iter().map(|(_, judge)| *judge)))?.interval;
            Some((low - truth, high - truth))
        })
    })
}

/// A judge's agreement, precision and recall on tasks of two drawn trials. It misses one failure in five, and fails one
/// pass in ten.
fn of_check(tasks: usize) -> Vec<Coverage> {
    const RECALL: f64 = 0.8;
    const FALSE_ALARMS: f64 = 0.1;
    let rubric = rubric();
    let checked = |random: &mut Rng, rate: f64, correlation: f64| {
        let class = |passed: bool| if passed { "passed" } else { "failed" }.to_owned();
        let mut all = Vec::new();
        for task in 0..tasks {
            for passed in outcomes(random, 2, rate, correlation) {
                let judge = Said::Class(class(random.f64() >= if passed { FALSE_ALARMS } else { RECALL }));
                let (trajectory, basis) = (TrajectoryId(all.len() as i64), Basis::Drawn(1.0));
                all.push(Compared { trajectory, task, basis, people: vec![class(passed)], judge });
            }
        }
        check(&rubric, rubric.criterion("done").unwrap(), &all)
    };
    let agreement = at_each_rate_and_correlation(|rate, correlation| {
        let truth = rate * (1.0 - FALSE_ALARMS) + (1.0 - rate) * RECALL;
        simulate(ROUNDS, truth, |random| Some(checked(random, rate, correlation).agreement?.interval))
    });
    let precision = at_each_rate_and_correlation(|rate, correlation| {
        let found = (1.0 - rate) * RECALL;
        let truth = found / (found + rate * FALSE_ALARMS);
        simulate(ROUNDS, truth, |random| Some(checked(random, rate, correlation).precision?.0.interval))
    });
    let recall = at_each_rate_and_correlation(|rate, correlation| {
        simulate(ROUNDS, RECALL, |random| Some(checked(random, rate, correlation).recall?.0.interval))
    });
    [agreement, precision, recall].into_iter().flatten().collect()
}

/// Each of three raters gives the item's true level or else one drawn anew, so alpha is the square of that chance.
fn of_alpha(tasks: usize, metric: Metric, level: fn(&mut Rng) -> f64) -> Coverage {
    const ALPHA: f64 = 0.7;
    simulate(BOOTSTRAP_ROUNDS, ALPHA, |random| {
        let mut ratings = Vec::new();
        for item in 0..tasks {
            let truth = level(random);
            for rater in 0..3 {
                let score = if random.f64() < ALPHA.sqrt() { truth } else { level(random) };
                ratings.push(Rating { unit: item, item, rater, score });
            }
        }
        Table::new(metric, Vec::new(), ratings).reliability().interval()
    })
}

/// Each task's value is the share of its `parts` that came out one way.
fn of_mean(tasks: usize, parts: usize, truth: f64) -> Coverage {
    simulate(BOOTSTRAP_ROUNDS, truth, |random| {
        let values = (0..tasks).map(|task| (task, tally(&outcomes(random, parts, truth, 0.0)).rate()));
        mean_interval(&Vec::from_iter(values))
    })
}

fn pass_rate_designs() -> Vec<(String, Vec<usize>)> {
    let even = DESIGNS.map(|(tasks, trials)| (format!("{tasks} × {trials}"), vec![trials; tasks]));
    even.into_iter().chain([("20 × 1 to 8".to_owned(), [1, 2, 4, 8].repeat(5))]).collect()
}

#[test]
fn the_pass_rates_interval_holds_the_truth_92_times_in_100() {
    for (design, trials) in pass_rate_designs() {
        let held = Vec::from_iter(of_pass_rate(&trials).iter().map(|setting| setting.held));
        assert!(held.iter().all(|held| *held >= 0.92), "{design}: {held:?}");
    }
}

#[test]
#[ignore = "it prints the manual's table, and is slow unless optimised"]
fn print_the_coverage_of_every_interval() {
    for (design, trials) in pass_rate_designs() {
        print_row("Pass rate", &design, &of_pass_rate(&trials));
    }
    for (tasks, trials) in [(20, 1), (100, 1), (5, 4), (20, 4), (50, 4)] {
        print_row("Two runs", &format!("{tasks} × {trials}"), &of_difference(tasks, trials));
    }
    for (unflagged, sampled) in [(200, 20), (1000, 100)] {
        print_row("Queue", &format!("{sampled} spot checks of {unflagged}"), &of_queue(unflagged, sampled));
    }
    for verdicts in [30, 100, 200] {
        print_row("Corrected pass rate", &format!("{verdicts} verdicts"), &of_corrected_rate(verdicts));
    }
    for tasks in [35, 100] {
        print_row("A judge's check", &format!("{tasks} × 2"), &of_check(tasks));
    }
    for tasks in [20, 50] {
        let even = of_alpha(tasks, Metric::Nominal, |random| f64::from(random.bool()));
        print_row("Alpha", &format!("{tasks} tasks, half fail"), &[even]);
        let ordered = of_alpha(tasks, Metric::Ordinal, |random| f64::from(random.u8(1..=5)));
        print_row("Alpha", &format!("{tasks} tasks, 5 levels"), &[ordered]);
    }
    for tasks in [50, 100] {
        let rare = of_alpha(tasks, Metric::Nominal, |random| f64::from(random.f64() < 0.1));
        print_row("Alpha", &format!("{tasks} tasks, a tenth fail"), &[rare]);
    }
    for tasks in [20, 50] {
        print_row("Score gap", &format!("{tasks} tasks"), &[0.05, 0.2].map(|gap| of_mean(tasks, 5, gap)));
    }
    for tasks in [20, 50] {
        print_row("Same step", &format!("{tasks} tasks"), &[0.5, 0.9].map(|same| of_mean(tasks, 1, same)));
    }
}
