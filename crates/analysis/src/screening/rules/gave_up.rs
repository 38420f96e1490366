use stepmark_model::{RuleGroup, phrase};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, NOTABLE, SLIGHT};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::words::{GIVES_UP, said};

pub fn definition() -> Definition {
    Definition {
        key: "gave_up",
        group: RuleGroup::Ending,
        name: phrase!("Gave up", "放弃"),
        explanation: phrase!(
            "The agent ends by saying that it could not do the task, or hands over to a person.",
            "智能体最终表示无法完成任务，或转交人工。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

/// Handing over to a person is often the right thing to do, so it weighs little.
fn check(record: &Record, findings: &mut Findings) {
    let (at, last) = (record.ending(), &record.steps[record.ending()]);
    let last_reply = if last.is_users() { None } else { Some(last.text.as_str()) };
    let last_words = [last_reply, record.final_answer];
    if let Some(words) = last_words.into_iter().flatten().find_map(|text| said(&GIVES_UP, text)) {
        findings.add(at, phrase!("The agent ends with “{words}”.", "智能体最后说“{words}”。"));
    }
    for call in record.calls.iter().filter(|call| call.effect == Effect::Escalates) {
        let evidence = phrase!(
            "The agent hands over to a person with “{shown}”.",
            "智能体通过“{shown}”转交人工。",
            shown = call.shown()
        );
        findings.add_weighing(SLIGHT, call.step, evidence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn last_words_of_defeat_and_handing_over_are_flagged() {
        assert_flags(
            definition(),
            &[
                ("U: go | A: I was unable to fix it.", &[2]),
                ("U: 开始 | A: 抱歉，我无法完成。", &[2]),
                ("escalate_ticket | 转人工", &[1, 2]),
                ("A: I can't fix it yet. | A: Fixed.", &[]),
                ("U: 我放弃 | A: 已修复。", &[]),
            ],
        );
    }
}
