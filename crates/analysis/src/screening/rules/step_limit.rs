use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, GRAVE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::stop::Stop;

pub fn definition() -> Definition {
    Definition {
        key: "step_limit",
        group: RuleGroup::Ending,
        name: phrase!("Limit reached", "达到上限"),
        explanation: phrase!(
            "It is stopped by a limit on steps, tokens or cost.",
            "因步数、token 或费用达到上限而被终止。"
        ),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    if let Stop::Limit(evidence) = Stop::of(record) {
        findings.add(record.ending(), evidence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::rules_raised_by_stop_reason;

    #[test]
    fn the_stop_reason_raises_this_rule_alone() {
        for reason in ["error_max_turns", "达到步数上限"] {
            assert_eq!(rules_raised_by_stop_reason(reason), [definition().key], "{reason}");
        }
    }
}
