use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::words::{OBJECTS, said};

pub fn definition() -> Definition {
    Definition {
        key: "user_correction",
        group: RuleGroup::Logic,
        name: phrase!("The user objects", "用户纠正"),
        explanation: phrase!("The user corrects the agent or complains.", "用户纠正智能体或表达不满。"),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    let later = record.steps.iter().enumerate().skip_while(|(_, step)| step.is_users());
    for (at, step) in later.filter(|(_, step)| step.is_persons()) {
        // An objection comes first. Further down is pasted text.
        let start = &step.text[..step.text.floor_char_boundary(600)];
        if let Some(words) = said(&OBJECTS, start) {
            findings.add(at, phrase!("The user says “{words}”.", "用户说“{words}”。"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn an_objection_after_the_agent_has_spoken_is_flagged() {
        assert_flags(
            definition(),
            &[
                ("U: hi | A: Paris | U: That’s not what I asked.", &[3]),
                ("U: 你好 | A: 巴黎 | U: 不对，我说的是伦敦", &[3]),
                ("U: It doesn't work | A: Try now | U: That's right", &[]),
                ("U: 你好 | A: 巴黎 | U: 这是不对称的图形", &[]),
            ],
        );
    }
}
