//! Reviewers and machine graders against the verdicts.

use std::collections::BTreeMap;

use stepmark_model::{Answer, AnswerState, Decision, Difference, Review, Scale};

use crate::agreement::{Coefficient, Weights, cohen_kappa};
use crate::estimate::{Interval, Tally, pass_rate, share};
use crate::verdict::{Rubrics, Verdict, Verdicts, decisions_under, mean, score};

/// Drift compares this many of a reviewer's latest gold reviews with the ones before.
pub const RECENT: usize = 5;

/// One gold review's first answers against the verdicts.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// Each answer, and the verdict with the lead's note, if there is one.
    pub answers: Vec<(Answer, Answer)>,
    /// The reviewer's score less the verdicts'. Below 0 is harsher.
    pub offset: Option<f64>,
}

pub fn is_match((given, verdict): &(Answer, Answer)) -> bool {
    (given.state, &given.value) == (verdict.state, &verdict.value)
}

/// Text, questions still in dispute and real ambiguities have no right answer. Absent if no question has one.
pub fn check(
    attempt: &Review,
    reviews: &[Review],
    decisions: &[Decision],
    rubrics: &Rubrics,
) -> Option<Check> {
    let rubric = &rubrics.version(attempt.key.rubric_version)?.rubric;
    let version = attempt.key.rubric_version;
    let verdicts = Verdicts::new(reviews, decisions, rubrics).under(version);
    let decisions = decisions_under(decisions, version, rubrics);
    let compare = |given: &Answer| {
        let decision = decisions.iter().rfind(|each| each.answer.question == given.question);
        let criterion =
            rubric.criterion(&given.question.criterion).filter(|criterion| criterion.scale != Scale::Text)?;
        let Verdict::Agreed((state, value)) = verdicts.get(&given.question)? else { return None };
        let note = decision.map(|each| each.answer.note.clone()).unwrap_or_default();
        let verdict = Answer {
            question: given.question.clone(),
            state: *state,
            value: value.clone(),
            note,
            quotes: Vec::new(),
        };
        // The level may be gone from the version that this reviewer had.
        let verdict = verdict.checked(criterion).ok()?;
        let is_open = *state == AnswerState::CannotJudge && decision.is_none()
            || decision.is_some_and(|each| each.why == Difference::Ambiguity);
        (given.is_given() && !is_open).then(|| (given.clone(), verdict))
    };
    let answers: Vec<(Answer, Answer)> = attempt.first.iter().filter_map(compare).collect();
    let both_answered = answers.iter().filter(|(a, b)| a.answered().and(b.answered()).is_some());
    let (own, key): (Vec<Answer>, Vec<Answer>) = both_answered.cloned().unzip();
    let offset = score(rubric, &own).zip(score(rubric, &key)).map(|(own, key)| own - key);
    (!answers.is_empty()).then_some(Check { answers, offset })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    pub matched: usize,
    pub answers: usize,
    pub offset: Option<f64>,
    /// The share matched before the latest [`RECENT`] reviews, and in them. It needs that many of each.
    pub drift: Option<(f64, f64)>,
}

impl Accuracy {
    /// `checks` come the oldest first.
    pub fn of(checks: &[&Check]) -> Accuracy {
        let count = |checks: &[&Check]| {
            let all = || checks.iter().flat_map(|check| &check.answers);
            (all().filter(|pair| is_match(pair)).count(), all().count())
        };
        let rate = |checks: &[&Check]| {
            let (matched, answers) = count(checks);
            if checks.len() >= RECENT { share(matched, answers) } else { None }
        };
        let (earlier, recent) = checks.split_at(checks.len().saturating_sub(RECENT));
        let (matched, answers) = count(checks);
        Accuracy {
            matched,
            answers,
            offset: mean(checks.iter().filter_map(|check| check.offset)),
            drift: rate(earlier).zip(rate(recent)),
        }
    }
}

/// A machine grader's passes and fails against people's. A failure is what it is meant to find.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contingency {
    pub true_passes: usize,
    pub false_passes: usize,
    pub false_fails: usize,
    pub true_fails: usize,
}

impl Contingency {
    /// Each pair is whether people passed it, and whether the grader did.
    pub fn of(pairs: &[(bool, bool)]) -> (Contingency, Coefficient) {
        let count = |cell| pairs.iter().filter(|pair| **pair == cell).count();
        let [true_passes, false_passes, false_fails, true_fails] =
            [(true, true), (false, true), (true, false), (false, false)].map(count);
        let scores: Vec<(f64, f64)> = pairs.iter().map(|&(a, b)| (f64::from(a), f64::from(b))).collect();
        (
            Contingency { true_passes, false_passes, false_fails, true_fails },
            cohen_kappa(&scores, Weights::Plain),
        )
    }

    /// Of those that it failed: how many people failed too, and how many there are.
    pub fn precision(self) -> (usize, usize) {
        (self.true_fails, self.true_fails + self.false_fails)
    }

    /// Of those that people failed: how many it failed too, and how many there are.
    pub fn recall(self) -> (usize, usize) {
        (self.true_fails, self.true_fails + self.false_passes)
    }
}

/// The intervals of precision and of recall on failures. A grader tends to treat a task's trials alike, so
/// they are clustered as a pass rate is. Each pair comes with its task's number, and is as in [`Contingency::of`].
pub fn failure_intervals(pairs: &[(usize, (bool, bool))]) -> [Option<Interval>; 2] {
    let interval = |counts: fn(bool, bool) -> bool| {
        let mut tasks: BTreeMap<usize, Tally> = BTreeMap::new();
        for &(task, (by_people, by_grader)) in pairs {
            if !counts(by_people, by_grader) {
                continue;
            }
            let tally = tasks.entry(task).or_default();
            tally.passed += usize::from(by_people == by_grader);
            tally.trials += 1;
        }
        pass_rate(&Vec::from_iter(tasks.into_values()))?.interval
    };
    [interval(|_, by_grader| !by_grader), interval(|by_people, _| !by_people)]
}

#[cfg(test)]
mod tests {
    use stepmark_model::RubricVersion;

    use stepmark_model::{RubricId, RubricVersionId, TrajectoryId};

    use super::*;
    use crate::examples::{answers, reviews, rubric};

    #[test]
    fn failures_of_one_task_are_weaker_evidence_than_as_many_tasks() {
        let width = |per_task: usize| {
            let pairs = Vec::from_iter((0..40).map(|at| (at / per_task, (false, at >= 20))));
            failure_intervals(&pairs)[1].map(|(low, high)| high - low)
        };
        assert!(width(1) < width(4) && width(40).is_none());
    }

    fn checked(attempt: &str, why: Difference) -> Check {
        let rubrics = Rubrics::new(vec![RubricVersion {
            id: RubricVersionId(1),
            rubric_id: RubricId(1),
            version: 1,
            rubric: rubric(),
        }]);
        let key = reviews(1, &["done=all sound@a=yes tone=1 why=x", "done=none sound@a=yes tone=2 why=x"]);
        let decision = Decision {
            trajectory: TrajectoryId(1),
            rubric_version: RubricVersionId(1),
            answer: answers("done=none").remove(0),
            why,
            by: String::new(),
        };
        check(&reviews(1, &[attempt])[0], &key, &[decision], &rubrics).unwrap()
    }

    #[test]
    fn only_settled_questions_have_a_right_answer() {
        let attempt = "done=most sound@a=yes tone=1 why=y";
        let found = checked(attempt, Difference::Slip);
        assert_eq!(
            (Vec::from_iter(found.answers.iter().map(is_match)), found.offset),
            (vec![false, true], Some(0.375))
        );
        assert_eq!(checked(attempt, Difference::Ambiguity).answers.len(), 1);
    }

    #[test]
    fn drift_needs_enough_reviews_on_both_sides() {
        let [right, wrong] = ["done=none", "done=all"].map(|attempt| checked(attempt, Difference::Slip));
        let all = [[&right; RECENT], [&wrong; RECENT]].concat();
        assert_eq!(
            Accuracy::of(&all),
            Accuracy { matched: 5, answers: 10, offset: Some(0.5), drift: Some((1.0, 0.0)) }
        );
        assert_eq!(Accuracy::of(&all[1..]).drift, None);
    }

    #[test]
    fn precision_and_recall_are_of_failures() {
        let (table, kappa) = Contingency::of(&[(true, true), (true, true), (false, true), (false, false)]);
        assert_eq!((table.precision(), table.recall(), kappa), ((1, 1), (1, 2), Ok(0.5)));
    }
}
