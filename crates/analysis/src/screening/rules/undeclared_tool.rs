use std::collections::HashSet;

use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "undeclared_tool",
        group: RuleGroup::Risk,
        name: phrase!("Undeclared tool", "未声明的工具"),
        explanation: phrase!(
            "The agent calls a tool that it was not offered.",
            "智能体调用了未提供给它的工具。"
        ),
        weight: NOTABLE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    let declared: HashSet<String> = record.tools.iter().map(|name| bare(name)).collect();
    let is_traced = record.nodes.iter().any(|node| node.span.traced);
    for call in &record.calls {
        let name = call.name();
        // A trace may list only some tools, and a sub-agent has its own. There, only a failure bears it out.
        let is_listed_fully = !is_traced && record.steps[call.step].inside.is_none();
        if !declared.is_empty() && (is_listed_fully || call.failed) && !declared.contains(&bare(name)) {
            let evidence = phrase!(
                "“{name}” is not among the tools that the agent was offered.",
                "“{name}”不在提供给智能体的工具之列。"
            );
            findings.add(call.step, evidence);
        }
    }
}

/// A tool's name without the server or namespace that one side may put before it.
fn bare(name: &str) -> String {
    name.rsplit("__")
        .next()
        .and_then(|name| name.rsplit(['.', '/', ':']).next())
        .unwrap_or(name)
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use stepmark_model::{Head, SpanKind};

    use super::*;
    use crate::screening::tests::{assert_flags, flagged, screen_spans, spans, with_head};

    #[test]
    fn a_tool_is_flagged_only_if_the_list_is_known_to_lack_it() {
        let head = || Head { tools: vec!["look".into(), "查询".into()], ..Head::default() };
        assert_eq!(with_head(head(), "functions.look | 查询 | peek | 偷看", definition()), [3, 4]);
        assert_flags(definition(), &[("peek", &[])]);
        let mut traced = spans("peek | 偷看 => !没有这个工具");
        traced.iter_mut().for_each(|span| span.traced = span.kind == SpanKind::Tool);
        assert_eq!(flagged(&screen_spans(head(), traced).flags, definition()), [2]);
    }
}
