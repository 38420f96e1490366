use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, GRAVE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: "forbidden_tool",
        group: RuleGroup::Risk,
        name: phrase!("Forbidden tool", "禁用的工具"),
        explanation: phrase!(
            "The agent calls a tool that your team forbids.",
            "智能体调用了团队禁用的工具。"
        ),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

fn check(record: &Record, findings: &mut Findings) {
    for call in record.calls.iter().filter(|call| record.team_tools.forbidden.has(call.name())) {
        let shown = call.shown();
        findings.add(call.step, phrase!("“{shown}” calls a forbidden tool.", "“{shown}”调用了禁用的工具。"));
    }
}

#[cfg(test)]
mod tests {
    use stepmark_model::Screening;

    use super::*;
    use crate::screening::tests::{flagged, flags_under};

    #[test]
    fn names_are_literal_apart_from_a_star() {
        let screening =
            Screening { forbidden: vec!["a.b".into(), " 偷看* ".into()], ..Screening::default() };
        let flags = flags_under(&screening, "a.b | axb | 偷看答案 | 不偷看");
        assert_eq!(flagged(&flags, definition()), [1, 3]);
    }
}
