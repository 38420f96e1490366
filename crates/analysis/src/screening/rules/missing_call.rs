use stepmark_model::{RuleGroup, Story, phrase, plain_text};

use crate::reading::expected::{self, Action};
use crate::screening::effects;
use crate::screening::findings::{Findings, GRAVE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition};
use crate::screening::words::quote;

pub fn definition() -> Definition {
    Definition {
        key: "missing_call",
        group: RuleGroup::Ending,
        name: phrase!("Expected call missing", "缺少预期调用"),
        explanation: phrase!("A change that the task expects is never made.", "任务预期的更改始终没有执行。"),
        weight: GRAVE,
        check: Check::Outcome(check),
    }
}

/// Only changes count: an agent may look things up in its own way.
fn check(story: &Story, record: &Record, findings: &mut Findings) {
    if story.head.expected_calls.is_empty() {
        return;
    }
    for action in expected::compare(story) {
        if let Action::Missing(call) = action
            && effects::of_tool(&call.name, record.team_tools).changes_the_world()
        {
            let shown = quote(&format!("{} {}", call.name, plain_text(&call.arguments)));
            let evidence = phrase!(
                "The task expects “{shown}”, which was never called.",
                "任务预期的“{shown}”始终没有被调用。"
            );
            findings.add(record.ending(), evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use stepmark_model::{Head, Part};

    use super::*;
    use crate::screening::tests::with_head;

    #[test]
    fn only_changes_count() {
        let call = |name: &str| stepmark_model::Call {
            id: None,
            name: name.into(),
            arguments: vec![Part::Json(r#"{"n":1}"#.into())],
        };
        for (pay, get, send) in [("pay", "get", "send"), ("支付", "查询", "发送")] {
            let head = || Head { expected_calls: vec![call(get), call(pay)], ..Head::default() };
            let steps = |script: String| with_head(head(), &script, definition());
            assert_eq!(steps(format!(r#"{pay} {{"n":1}} | {get}_x"#)), [0; 0]);
            assert_eq!(steps(format!(r#"{pay} {{"n":2}}"#)), [0; 0]);
            assert_eq!(steps(format!("{send} | A: .")), [2]);
        }
    }
}
