use std::sync::LazyLock;

use stepmark_model::{RuleGroup, phrase};

use crate::patterns::{Pattern, pattern};
use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, SLIGHT};
use crate::screening::record::{Call, Record};
use crate::screening::rule::{Check, Definition};
use crate::screening::words::ADMITS_TROUBLE;

pub fn definition() -> Definition {
    Definition {
        key: "ignored_empty",
        group: RuleGroup::Logic,
        name: phrase!("Empty result ignored", "忽视空结果"),
        explanation: phrase!(
            "Its lookups find nothing, and the agent replies without saying so.",
            "查询一无所获，智能体回复时却未说明。"
        ),
        weight: SLIGHT,
        check: Check::Steps(check),
    }
}

static NOTHING: Pattern = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:\[\s*\]|\{\s*\}|null|none|""|\{\s*"\w+":\s*\[\s*\]\s*\}|)$|^(?:no (?:\w+ )?(?:results?|matches|records?|rows|\w+ found)\b|0 results|未找到|没有找到|无结果|暂无)"#,
    )
});

fn check(record: &Record, findings: &mut Findings) {
    // Whether anything has been looked up with success since the user spoke.
    let mut has_found = false;
    for (step, next) in record.steps.iter().zip(record.successors()) {
        has_found = !step.is_users()
            && (has_found || record.calls_of(step).any(|call| !call.failed && !finds_nothing(call)));
        // An error has a rule of its own.
        if has_found || record.calls_of(step).any(|call| call.failed) {
            continue;
        }
        let (Some(call), Some(at)) = (record.calls_of(step).next(), next) else { continue };
        let next = &record.steps[at];
        if next.is_reply() && !ADMITS_TROUBLE.is_match(&next.text) {
            let shown = call.shown();
            let evidence = phrase!(
                "“{shown}” found nothing, and the reply does not say so.",
                "“{shown}”没有查到结果，回复却未说明。"
            );
            findings.add(at, evidence);
        }
    }
}

fn finds_nothing(call: &Call) -> bool {
    call.effect == Effect::Reads && call.result.as_ref().is_some_and(|result| NOTHING.is_match(result.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn a_reply_after_only_empty_results_must_say_so() {
        assert_flags(
            definition(),
            &[
                ("search => [] | A: There are three.", &[2]),
                ("搜索 => 未找到 | A: 共有三个。", &[2]),
                ("search => [] | A: I found none.", &[]),
                ("search a => [1] | search b => [] | A: There is one.", &[]),
                ("搜索 => [] | A: 没有相关结果。", &[]),
            ],
        );
    }
}
