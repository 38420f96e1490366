use std::collections::HashMap;

use stepmark_model::{RuleGroup, phrase};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "retried_error",
        group: RuleGroup::Waste,
        name: phrase!("Error retried unchanged", "出错后原样重试"),
        explanation: phrase!(
            "A failed call is made again with nothing changed, and fails again.",
            "调用失败后未作任何改变就重试，并再次失败。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    // Counts the calls that may have removed an error's cause. Even a read may: some editors ask for one.
    let mut changes = 0;
    let mut failed_at = HashMap::new();
    for call in &record.calls {
        if !call.failed {
            changes += usize::from(call.effect != Effect::Plans);
        } else if let Some((then, step)) = failed_at.insert(call.likeness, (changes, call.step))
            && then == changes
            && step != call.step
        {
            let (name, answer, number) = (call.name(), call.answer(), step + 1);
            let evidence = phrase!(
                "{name} was retried exactly as in step {number} and failed again: “{answer}”.",
                "{name} 按第 {number} 步原样重试，再次失败：“{answer}”。"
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
    fn a_retry_is_flagged_unless_something_changed() {
        assert_flags(
            definition(),
            &[
                ("get 1 => !denied | get 1 => !denied", &[2]),
                ("查询 1 => 错误：无权限 | 查询 1 => 错误：无权限", &[2]),
                ("get 1 => !denied | login | get 1 => !denied", &[]),
                ("查询 1 => !无权限 | 查询 2 => !无权限", &[]),
            ],
        );
    }
}
