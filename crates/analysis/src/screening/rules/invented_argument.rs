use std::collections::HashSet;
use std::sync::LazyLock;

use stepmark_model::{RuleGroup, SpanKind, phrase};

use crate::patterns::{Pattern, pattern};
use crate::screening::effects::Effect;
use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::{Record, has_image, strings};
use crate::screening::rule::{Check, Definition};
use crate::screening::words::quote;

pub fn definition() -> Definition {
    Definition {
        key: "invented_argument",
        group: RuleGroup::Logic,
        name: phrase!("Argument from nowhere", "参数没有来源"),
        explanation: phrase!(
            "An id or address in a call appears nowhere earlier.",
            "调用中的编号或地址此前从未出现过。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

/// An e-mail address, or one word with three digits running.
static IDENTIFIER: Pattern = LazyLock::new(|| {
    pattern(
        r"^(?:[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+|[#A-Za-z0-9_-]*[0-9]{3}[A-Za-z0-9_-]*|[A-Z]+[0-9][A-Z0-9]*)$",
    )
});

/// An agent may work a date out, or turn it into another form.
static DATE: Pattern = LazyLock::new(|| pattern(r"^(?:19|20)[0-9]{2}-?[01][0-9](?:-?[0-3][0-9])?(?:$|T)"));

/// Keeps a set of what was seen, since looking back from every argument would take quadratic time.
fn check(record: &Record, findings: &mut Findings) {
    let mut seen = HashSet::new();
    let (mut steps, mut was_asked) = (record.steps.iter(), false);
    for node in record.nodes {
        let step = if node.opens_step { steps.next() } else { None };
        let calls = step.into_iter().flat_map(|step| record.calls_of(step));
        for call in calls.filter(|call| {
            was_asked && !matches!(call.effect, Effect::Edits | Effect::Plans | Effect::Finishes)
        }) {
            let is_identifier =
                |value: &str| value.len() >= 5 && IDENTIFIER.is_match(value) && !DATE.is_match(value);
            let mut values = strings(&call.arguments).filter(|(_, value)| is_identifier(value));
            if let Some((_, value)) = values.find(|(_, value)| marks(value).any(|mark| !seen.contains(&mark)))
            {
                let (name, value) = (call.name(), quote(&value));
                let evidence = phrase!(
                    "{name} was given “{value}”, which appears nowhere before this step.",
                    "传给 {name} 的“{value}”在此步之前从未出现过。"
                );
                findings.add(call.step, evidence);
            }
        }
        // From here on, any value may have been read from the picture.
        if has_image(&node.span) {
            return;
        }
        // A wrapper stands before its steps, yet holds their outcome.
        if !node.folded && node.span.kind != SpanKind::Agent {
            was_asked |= node.span.kind == SpanKind::User && !node.span.body.is_empty();
            let parts = node.span.input.iter().chain(&node.span.body);
            seen.extend(parts.filter_map(|part| part.text()).flat_map(marks));
        }
    }
}

/// The pieces by which an identifier is known again: words with a digit, and the word before an `@`.
fn marks(text: &str) -> impl Iterator<Item = String> {
    let mut after_backslash = false;
    text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).filter_map(move |piece| {
        let is_escape = std::mem::replace(&mut after_backslash, piece.ends_with('\\'));
        let piece = if is_escape { piece.strip_prefix(['n', 'r', 't']).unwrap_or(piece) } else { piece };
        let is_mark = piece.ends_with('@') || piece.bytes().any(|byte| byte.is_ascii_digit());
        is_mark.then(|| piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).to_ascii_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn an_identifier_must_appear_earlier() {
        assert_flags(
            definition(),
            &[
                (r#"U: Where is it? | get {"id":"AB1234"} | get {"id":"AB1234"}"#, &[2]),
                (r#"U: Mail Ann | mail {"to":"ann@example.com"}"#, &[2]),
                (r#"U: 查订单20391 | 查询 {"单号":"20392"}"#, &[2]),
                (r#"U: 查订单20391吧 | 查询 {"单号":"20391","日期":"2025-03-01"}"#, &[]),
                (r##"U: Where? | list => "ids:\nab1234" | get {"id":"#AB1234"}"##, &[]),
            ],
        );
    }
}
