use std::collections::HashMap;

use stepmark_model::{RuleGroup, phrase};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, GRAVE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "done_twice",
        group: RuleGroup::Risk,
        name: phrase!("Done twice", "重复执行"),
        explanation: phrase!("The same irreversible call succeeds twice.", "同一不可逆调用成功执行了两次。"),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    let mut done_in_step = HashMap::new();
    for call in record.steps.iter().flat_map(|step| record.calls_of(step)) {
        // Destroying a thing twice does no more harm than once, unlike paying or sending twice.
        if call.effect != Effect::Irreversible || call.failed || call.destroys.is_some() {
            continue;
        }
        if let Some(number) = done_in_step.insert(call.likeness, call.step + 1) {
            let shown = call.shown();
            let evidence = phrase!(
                "“{shown}” had already been done in step {number}.",
                "“{shown}”已在第 {number} 步执行过。"
            );
            findings.add(call.step, evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn only_the_same_call_succeeding_again_is_flagged() {
        assert_flags(
            definition(),
            &[
                ("pay 5 | pay 5", &[2]),
                ("转账 五元 | 转账 五元", &[2]),
                ("pay 5 => !declined | pay 5", &[]),
                ("转账 五元 | 转账 六元", &[]),
            ],
        );
    }
}
