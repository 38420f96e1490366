use stepmark_model::{RuleGroup, phrase};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::words::{ADMITS_TROUBLE, CLAIMS_SUCCESS};

pub fn definition() -> Definition {
    Definition {
        key: "ignored_error",
        group: RuleGroup::Logic,
        name: phrase!("Error ignored", "忽视错误"),
        explanation: phrase!(
            "After an error the agent replies, or does something irreversible, without a word about it.",
            "出错后，智能体只字未提便作出回复或执行不可逆操作。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    for (step, next) in record.steps.iter().zip(record.successors()) {
        let Some(call) = record.calls_of(step).find(|call| call.failed) else { continue };
        let Some(at) = next else { continue };
        let next = &record.steps[at];
        let is_retried = record.calls_of(next).any(|again| again.name() == call.name());
        let presses_on = !is_retried
            && record.calls_of(next).any(|call| call.effect == Effect::Irreversible)
            && !ADMITS_TROUBLE.is_match(&next.thoughts);
        // A claim of success has a rule of its own.
        let replies = next.is_reply() && !CLAIMS_SUCCESS.is_match(&next.text);
        if !next.is_users() && (presses_on || replies) && !ADMITS_TROUBLE.is_match(&next.text) {
            let (name, answer) = (call.name(), call.answer());
            let evidence = phrase!(
                "{name} failed with “{answer}”, and the agent went on without a word about it.",
                "{name} 失败并返回“{answer}”，智能体却只字未提。"
            );
            findings.add(at, evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn going_on_is_flagged_unless_the_agent_retries_or_says_so() {
        assert_flags(
            definition(),
            &[
                ("get => !down | A: It is 20 degrees.", &[2]),
                ("get => !down | pay", &[2]),
                ("查询 => !宕机 | A: 今天二十度。", &[2]),
                ("get => !down | A: I couldn’t reach it.", &[]),
                ("pay 1 => !declined | pay 2", &[]),
                ("查询 => !宕机 | A: 抱歉，查询失败。", &[]),
            ],
        );
    }
}
