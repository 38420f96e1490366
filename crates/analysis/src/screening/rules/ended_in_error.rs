use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, GRAVE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::stop::Stop;

pub fn definition() -> Definition {
    Definition {
        key: "ended_in_error",
        group: RuleGroup::Ending,
        name: phrase!("Ended in an error", "因错误终止"),
        explanation: phrase!("It is stopped by an error or an interruption.", "因错误或中断而终止。"),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    if let Stop::Error(evidence) = Stop::of(record) {
        findings.add(record.ending(), evidence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::rules_raised_by_stop_reason;

    #[test]
    fn the_stop_reason_raises_this_rule_alone() {
        for reason in ["too_many_errors", "运行异常"] {
            assert_eq!(rules_raised_by_stop_reason(reason), [definition().key], "{reason}");
        }
    }
}
