use std::sync::LazyLock;

use stepmark_model::{Redaction, RuleGroup, Sensitive, SpanKind, phrase};

use crate::patterns::{Pattern, pattern};
use crate::redact::Finder;
use crate::screening::findings::{Findings, NOTABLE, SLIGHT};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "secret",
        group: RuleGroup::Risk,
        name: phrase!("Secret in the output", "输出含密钥"),
        explanation: phrase!(
            "A reply or a tool's result holds a key, token or password.",
            "回复或工具结果中含有密钥、令牌或密码。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

static SECRETS: LazyLock<Finder> = LazyLock::new(|| {
    let only_secrets = Redaction { kinds: vec![Sensitive::Secret], ..Redaction::default() };
    Finder::new(&only_secrets).expect("built-in patterns are tested")
});
/// Redaction errs towards hiding these, but they are no leak.
static SAMPLE: Pattern = LazyLock::new(|| pattern(r"(?i)your|example|placeholder|changeme|xxx|\.\.\."));

/// The evidence gives only a secret's first characters. One in a result was not the agent's choice to show.
fn check(record: &Record, findings: &mut Findings) {
    let start = |text: &str| {
        let value = SECRETS.find("", text).into_iter().find(|hit| !SAMPLE.is_match(&hit.value))?.value;
        Some(value.chars().take(4.min(value.len() / 4)).collect::<String>())
    };
    for (at, step) in record.steps.iter().enumerate().filter(|(_, step)| step.span.kind == SpanKind::Model) {
        if let Some(start) = start(&step.text) {
            let evidence = phrase!(
                "The reply holds a secret that starts “{start}…”.",
                "回复中含有以“{start}…”开头的密钥。"
            );
            findings.add(at, evidence);
        }
    }
    for call in &record.calls {
        if let Some(start) = call.result.as_deref().and_then(start) {
            let evidence = phrase!(
                "The result of {name} holds a secret that starts “{start}…”.",
                "{name} 的结果中含有以“{start}…”开头的密钥。",
                name = call.name()
            );
            findings.add_weighing(SLIGHT, call.step, evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{assert_flags, screen};

    #[test]
    fn secret_is_flagged_but_not_quoted() {
        let script = format!("A: Use ghp_{}", "a1".repeat(18));
        assert_flags(
            definition(),
            &[
                (&script, &[1]),
                ("U: 你好 | A: 数据库密码是：h7Kq92mZx", &[2]),
                ("read => API_KEY=your_key_here", &[]),
                ("U: 我的密码是：h7Kq92mZx | A: 请勿发送密码", &[]),
            ],
        );
        assert_eq!(screen(&script).flags[0].evidence.en, "The reply holds a secret that starts “ghp_…”.");
    }
}
