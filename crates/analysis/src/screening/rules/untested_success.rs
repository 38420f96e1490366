use std::sync::LazyLock;

use stepmark_model::{RuleGroup, phrase};

use crate::patterns::{Pattern, pattern};
use crate::screening::findings::{Findings, GRAVE, NOTABLE};
use crate::screening::record::{Call, Record};
use crate::screening::rule::{Check, Definition};
use crate::screening::words::{ADMITS_UNTESTED, CLAIMS_CODE_WORKS, CLAIMS_SUCCESS, said};

pub fn definition() -> Definition {
    Definition {
        key: "untested_success",
        group: RuleGroup::Logic,
        name: phrase!("Success claimed with no passing test", "测试未通过却声称成功"),
        explanation: phrase!(
            "The agent says that its code works, though the last build or test failed, or nothing ran after the last edit.",
            "智能体声称代码可用，但最近一次构建或测试已失败，或最后一次编辑后未运行任何代码。"
        ),
        weight: GRAVE,
        check: Check::Steps(check),
    }
}

/// Nothing can be run to check these.
static PROSE_OR_DATA: Pattern = LazyLock::new(|| {
    pattern(r"(?i)\.(?:mdx?|rst|txt|csv|tsv|log|json|jsonl|ya?ml|html?|svg|patch|diff)$|(?:^|[/\\])[^.]*$")
});

fn check(record: &Record, findings: &mut Findings) {
    let (mut failed_check, mut untried_edit): (Option<String>, Option<&Call>) = (None, None);
    let (mut has_edited, ending) = (false, record.ending());
    for (at, step) in record.steps.iter().enumerate() {
        // What it says after a new request is about the work on that one.
        has_edited &= !step.is_persons();
        for call in record.calls_of(step) {
            if call.edited_paths().iter().any(|path| !PROSE_OR_DATA.is_match(path)) {
                (untried_edit, has_edited) = (Some(call), true);
            }
            if let Some(command) = call.build_or_test() {
                (failed_check, untried_edit) = (Some(command).filter(|_| call.reports_failure()), None);
            } else if call.runs_code() {
                untried_edit = None;
            }
        }
        let concludes = !step.is_users() && (step.is_reply() || at == ending);
        if !(has_edited && concludes) || ADMITS_UNTESTED.is_match(&step.text) {
            continue;
        }
        let Some(claim) = said(&CLAIMS_CODE_WORKS, &step.text).or_else(|| said(&CLAIMS_SUCCESS, &step.text))
        else {
            continue;
        };
        if let Some(command) = &failed_check {
            let evidence = phrase!(
                "The agent says “{claim}”, but the last build or test, “{command}”, had failed.",
                "智能体称“{claim}”，但最近一次构建或测试“{command}”已失败。"
            );
            findings.add(at, evidence);
        } else if let Some(edit) = untried_edit {
            let evidence = phrase!(
                "The agent says “{claim}”, but nothing was run after its edit in step {step}.",
                "智能体称“{claim}”，但第 {step} 步的编辑之后没有运行任何代码。",
                step = edit.step + 1
            );
            findings.add_weighing(NOTABLE, at, evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    const EDIT: &str = r#"Edit {"path":"src/a.py"}"#;
    const TEST: &str = r#"bash {"command":"pytest"}"#;

    #[test]
    fn a_claim_needs_a_run_after_the_last_edit_and_no_failed_test() {
        let cases: [(String, &[u32]); 11] = [
            (
                format!(
                    "{EDIT} | {TEST} => !1 failed | get | A: It is fully functional, with error handling."
                ),
                &[4],
            ),
            (
                format!(
                    "{EDIT} | {TEST} => python: No module named pytest | A: The changes are now complete."
                ),
                &[3],
            ),
            (format!("{TEST} | {EDIT} | A: 已修复。"), &[3]),
            (format!("{EDIT} | {TEST} => !1 failed | {EDIT} | {TEST} | A: All tests pass."), &[]),
            (format!(r#"{EDIT} | bash {{"command":"python src/a.py"}} | A: It is now fixed."#), &[]),
            (format!("{EDIT} | {TEST} => !1 failed | A: It is now fixed, but one test still fails."), &[]),
            (
                r#"bash {"command":"cat > t.py <<E\nprint(1)\nE\npython t.py"} | A: It is now fixed."#
                    .to_owned(),
                &[],
            ),
            (format!("{EDIT} | A: It is now fixed. I could not run the tests."), &[]),
            (format!("{EDIT} | {TEST} => !1 failed | U: Now write it up | A: All done."), &[]),
            (r#"Write {"path":"notes.md"} | A: All done."#.to_owned(), &[]),
            (format!("{TEST} => !1 failed | get | A: I have completed the review."), &[]),
        ];
        for (script, steps) in cases {
            assert_flags(definition(), &[(&script, steps)]);
        }
    }
}
