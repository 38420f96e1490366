use stepmark_model::{RuleGroup, SpanKind, phrase};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::stop::Stop;
use crate::screening::words::name_words;

pub fn definition() -> Definition {
    Definition {
        key: "no_final_answer",
        group: RuleGroup::Ending,
        name: phrase!("No final answer", "没有最终答复"),
        explanation: phrase!("It ends on a tool's result or an empty reply.", "以工具结果或空回复结束。"),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    if Stop::of(record) != Stop::Unexplained {
        return;
    }
    let (at, last) = (record.ending(), &record.steps[record.ending()]);
    let hands_over =
        record.calls_of(last).any(|call| matches!(call.effect, Effect::Finishes | Effect::Escalates));
    if record.final_answer.is_some() || last.span.kind != SpanKind::Model || hands_over {
        return;
    }
    let evidence = match record.calls_of(last).last() {
        // A log of one model request ends on its call.
        Some(call) if call.result.is_none() || record.calls[0].step == at => return,
        Some(call) if name_words(&call.command).split(' ').take(8).any(|word| word == "submit") => return,
        Some(call) => phrase!(
            "It ends on “{shown}”, with no reply after it.",
            "以“{shown}”结束，之后没有回复。",
            shown = call.shown()
        ),
        // A tracer may be set to record no content.
        None if last.span.body.iter().all(|part| part.text().is_some_and(|text| text.trim().is_empty()))
            && record.steps.iter().any(|step| !step.text.is_empty()) =>
        {
            phrase!("The agent's last reply is empty.", "智能体的最后一条回复为空。")
        }
        None => return,
    };
    findings.add(at, evidence);
}

#[cfg(test)]
mod tests {
    use stepmark_model::Head;

    use super::*;
    use crate::screening::tests::{assert_flags, with_head};

    #[test]
    fn ending_on_a_result_or_an_empty_reply_is_flagged() {
        assert_flags(
            definition(),
            &[
                ("U: go | get 1 | get 2", &[3]),
                ("U: 开始 | 查询 | A:  ", &[3]),
                ("U: go | get | finish", &[]),
                ("U: 开始 | 查询 | A: 晴 | U: 再见", &[]),
            ],
        );
        let head = Head { final_answer: Some("4".into()), ..Head::default() };
        assert_eq!(with_head(head, "U: go | get 1 | get 2", definition()), [0; 0]);
    }
}
