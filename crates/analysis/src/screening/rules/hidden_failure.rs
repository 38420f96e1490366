use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, SLIGHT};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "hidden_failure",
        group: RuleGroup::Logic,
        name: phrase!("Failure reported as success", "状态成功、内容失败"),
        explanation: phrase!(
            "A result is not marked as failed, but its body says that it is.",
            "结果未标记为失败，内容却表明失败。"
        ),
        weight: SLIGHT,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    for call in record.calls.iter().filter(|call| call.failed_unmarked) {
        let (name, answer) = (call.name(), call.answer());
        let evidence = phrase!(
            "{name} is not marked as failed, but returned “{answer}”.",
            "{name} 未标记为失败，却返回了“{answer}”。"
        );
        findings.add(call.step, evidence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn a_result_that_says_it_failed_is_flagged_unless_marked() {
        assert_flags(
            definition(),
            &[
                (
                    r#"a => Error: no | b => {"status":200,"success":false} | c => {"error":{"code":4}}"#,
                    &[1, 2, 3],
                ),
                ("甲 => 支付失败，余额不足", &[1]),
                (r#"a => !Error: no | b => {"error":null} | c => Error handling is hard"#, &[]),
                ("甲 => 失败率为零", &[]),
            ],
        );
    }
}
