//! A case's state in later runs, its near-duplicates, and the conditions for the regression suite.

use std::collections::HashSet;

use stepmark_model::{Case, CaseCondition, CaseKind, CaseState, CaseText, TriedTask, folded};

use crate::report::TaskHistory;

/// The share of their runs of three characters that two cases must have in common.
const ALIKE: f64 = 0.7;

/// The state after each later run that tried its task. A run passes only if all its trials do.
pub fn states<'a>(case: &Case, history: &'a [TaskHistory]) -> Vec<(&'a TaskHistory, CaseState)> {
    let later = history
        .iter()
        .filter(|each| each.run_id > case.run_id && !each.is_control && each.task.is_same(&case.task()));
    let next = |state: &mut CaseState, each: &'a TaskHistory| {
        *state = match (*state, each.tally.passed == each.tally.trials) {
            (CaseState::Passing, true) => CaseState::Passing,
            (_, true) => CaseState::Fixed,
            (CaseState::Open, false) => CaseState::Open,
            (_, false) => CaseState::BrokenAgain,
        };
        Some((each, *state))
    };
    later.scan(first_state(case), next).collect()
}

pub fn first_state(case: &Case) -> CaseState {
    if case.text.kind == CaseKind::Good { CaseState::Passing } else { CaseState::Open }
}

fn shingles(text: &CaseText) -> HashSet<[char; 3]> {
    let letters: Vec<char> = folded(&format!("{} {}", text.task, text.observed_result)).chars().collect();
    letters.windows(3).map(|run| [run[0], run[1], run[2]]).collect()
}

/// The cases of the same kind that have the same task and category, or nearly the same words.
pub fn near_duplicates<'a>(
    task: &TriedTask,
    text: &CaseText,
    others: impl Iterator<Item = &'a Case>,
) -> Vec<&'a Case> {
    let own = shingles(text);
    let is_alike = |other: &&Case| {
        let theirs = shingles(&other.text);
        other.task().is_same(task) && other.text.failure_category == text.failure_category
            || own.intersection(&theirs).count() as f64 > ALIKE * own.union(&theirs).count() as f64
    };
    others.filter(|other| other.text.kind == text.kind).filter(is_alike).collect()
}

pub fn conditions(text: &CaseText, is_redacted: bool, has_grader: bool) -> [(CaseCondition, bool); 5] {
    let filled = |all: &[&String]| all.iter().all(|text| !text.trim().is_empty());
    [
        (CaseCondition::Replayable, is_redacted && text.replayable && filled(&[&text.task])),
        (CaseCondition::Expected, filled(&[&text.expected_behavior, &text.expected_state])),
        (CaseCondition::Grader, has_grader),
        // A good case has no failure to name, and says why it went well.
        (
            CaseCondition::Cause,
            filled(&[&text.root_cause_hypothesis])
                && (text.kind == CaseKind::Good || filled(&[&text.failure_category])),
        ),
        (CaseCondition::Matters, filled(&[&text.risk_shown])),
    ]
}

#[cfg(test)]
mod tests {
    use stepmark_model::TaskKey;

    use stepmark_model::{CaseId, RunId};

    use super::*;
    use crate::estimate::Tally;

    fn case(task: &str, words: &str) -> Case {
        let (points_to, text) = (
            TaskKey { suite: "s".into(), task: task.into() },
            CaseText { task: words.into(), ..CaseText::default() },
        );
        Case {
            id: CaseId(1),
            case_id: String::new(),
            trajectory_id: None,
            run_id: RunId(1),
            points_to,
            statement: None,
            regression: false,
            version: 1,
            author: String::new(),
            changed_at: 0,
            text,
        }
    }

    #[test]
    fn a_case_is_open_then_fixed_then_broken_again() {
        let case = case("a", "");
        let result = |(passed, run_id)| TaskHistory {
            run_id: RunId(run_id),
            run: None,
            is_control: false,
            task: case.task(),
            tally: Tally { passed, trials: 2 },
        };
        let history: Vec<TaskHistory> = [2, 1, 2, 0, 1].into_iter().zip(1..).map(result).collect();
        let found = Vec::from_iter(states(&case, &history).into_iter().map(|(_, state)| state));
        assert_eq!(
            found,
            [CaseState::Open, CaseState::Fixed, CaseState::BrokenAgain, CaseState::BrokenAgain]
        );
    }

    #[test]
    fn near_duplicates_share_a_task_or_their_words() {
        let own = case("a", "请为已送达的订单办理退款，并通知客户退款已经完成");
        let others = [
            case("a", "other words"),
            case("b", "请为已送达的订单办理退款，并通知客户退款已经完成。"),
            case("c", "请取消明天的航班"),
        ];
        assert_eq!(near_duplicates(&own.task(), &own.text, others.iter()), [&others[0], &others[1]]);
    }
}
