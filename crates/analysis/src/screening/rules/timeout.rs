use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, GRAVE, SLIGHT};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::stop::{Stop, TIMEOUT};

pub fn definition() -> Definition {
    Definition {
        key: "timeout",
        group: RuleGroup::Ending,
        name: phrase!("Timeout", "超时"),
        explanation: phrase!(
            "The trajectory, or one of its calls, runs out of time.",
            "轨迹或其中某次调用超时。"
        ),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    for call in record.calls.iter().filter(|call| call.failed) {
        let (name, answer) = (call.name(), call.answer());
        if TIMEOUT.is_match(&answer) {
            let evidence = phrase!("{name} ran out of time: “{answer}”.", "{name} 超时：“{answer}”。");
            // An agent often gets past one slow call.
            findings.add_weighing(SLIGHT, call.step, evidence);
        }
    }
    if let Stop::Timeout(evidence) = Stop::of(record) {
        findings.add(record.ending(), evidence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{assert_flags, rules_raised_by_stop_reason};

    #[test]
    fn the_stop_reason_raises_this_rule_alone() {
        for reason in ["AgentTimeoutError", "执行超时"] {
            assert_eq!(rules_raised_by_stop_reason(reason), [definition().key], "{reason}");
        }
    }

    #[test]
    fn a_call_that_fails_for_time_is_flagged() {
        assert_flags(definition(), &[("a => !timed out | 甲 => !请求超时 | b => timeout = 5", &[1, 2])]);
    }
}
