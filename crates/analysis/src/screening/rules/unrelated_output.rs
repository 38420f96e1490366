use stepmark_model::{RuleGroup, SpanKind, phrase, plain_text};

use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, SLIGHT};
use crate::screening::record::{Record, step_index, strings};
use crate::screening::rule::{Check, Definition};
use crate::screening::words::{THANKS, is_chinese, quote, terms};

pub fn definition() -> Definition {
    Definition {
        key: "unrelated_output",
        group: RuleGroup::Logic,
        name: phrase!("Unrelated output", "输出与输入无关"),
        explanation: phrase!(
            "A search result or a reply shares no word with what was asked.",
            "搜索结果或回复与所问内容没有任何相同的词。"
        ),
        weight: SLIGHT,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    unrelated_results(record, findings);
    unrelated_replies(record, findings);
}

/// Whether two texts say enough to tell, are in one language, and still share no term.
fn are_unrelated(asked: &str, least_terms: usize, answer: &str) -> bool {
    let wanted = terms(asked);
    if wanted.len() < least_terms || asked.contains(is_chinese) != answer.contains(is_chinese) {
        return false;
    }
    let given = terms(answer);
    given.len() >= 15 && wanted.is_disjoint(&given)
}

fn unrelated_results(record: &Record, findings: &mut Findings) {
    let searches =
        record.calls.iter().filter(|call| call.effect == Effect::Reads && !call.failed).filter_map(|call| {
            let is_query = |key: &str| matches!(key, "query" | "q" | "question" | "keywords" | "关键词");
            let (_, query) = strings(&call.arguments).find(|(key, _)| is_query(key))?;
            // The rows that SQL returns need not repeat its words.
            let is_sql =
                query.trim_start().get(..7).is_some_and(|start| start.eq_ignore_ascii_case("select "));
            if is_sql { None } else { Some((call.step, query, call.result.clone()?)) }
        });
    let retrievals =
        record.nodes.iter().filter(|node| node.span.kind == SpanKind::Retrieval).filter_map(|node| {
            Some((step_index(node)?, plain_text(&node.span.input), plain_text(&node.span.body)))
        });
    for (step, query, result) in searches.chain(retrievals) {
        if are_unrelated(&query, 2, &result) {
            let (query, result) = (quote(&query), quote(&result));
            let evidence = phrase!(
                "The result “{result}” shares no word with the query “{query}”.",
                "结果“{result}”与查询“{query}”没有任何相同的词。"
            );
            findings.add(step, evidence);
        }
    }
}

fn unrelated_replies(record: &Record, findings: &mut Findings) {
    for (at, [asked, reply]) in record.steps.array_windows().enumerate() {
        // Asking for details is a fair reply to anything.
        let answers = reply.is_reply() && !reply.text.contains(['?', '？']);
        if asked.is_persons()
            && answers
            && !THANKS.is_match(&asked.text)
            && are_unrelated(&asked.text, 10, &reply.text)
        {
            let (asked, reply) = (quote(&asked.text), quote(&reply.text));
            let evidence = phrase!(
                "The reply “{reply}” shares no word with the message “{asked}”.",
                "回复“{reply}”与消息“{asked}”没有任何相同的词。"
            );
            findings.add(at + 1, evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn texts_in_one_language_that_share_no_word_are_flagged() {
        let bread = "Knead flour with water, yeast, salt, then leave dough somewhere warm until doubled; shape loaves, bake them golden.";
        let dough = "把面粉和水揉成面团，放在温暖处发酵至两倍大再烘烤。";
        assert_flags(
            definition(),
            &[
                (&format!(r#"search {{"query":"pension rules"}} => {bread}"#), &[1]),
                (&format!(r#"搜索 {{"query":"养老保险"}} => {dough}"#), &[1]),
                (&format!("U: 请介绍一下养老保险的缴费年限 | A: {dough}"), &[2]),
                (&format!(r#"search {{"query":"kneading bread"}} => {bread}"#), &[]),
                (&format!(r#"搜索 {{"query":"养老保险"}} => {bread}"#), &[]),
                (&format!("U: 请介绍一下面团应该怎样发酵 | A: {dough}"), &[]),
            ],
        );
    }
}
