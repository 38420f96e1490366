//! Which of the agent's calls failed. Many tools have only their result's text to say so.

use std::sync::LazyLock;

use serde_json::Value;
use stepmark_model::{SpanKind, Story, plain_text};

use crate::patterns::{Pattern, pattern};

/// Only the opening counts: further down, a file or a page may speak of errors that are not this call's.
static FAILURE: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"^[\s\[<]*(?:(?i:error|fatal|failed|failure|exception)(?: *[:\]>!]| to | while | executing | occurred|$)",
        r"|[A-Za-z.]+(?:Error|Exception) *[:(]|Traceback \(most recent|(?i:an error occurred|permission denied|access denied)",
        r"|(?:HTTP[/0-9.]* )?[45][0-9]{2} (?:Bad|Unauthorized|Forbidden|Not Found|Too Many|Internal|Service|Gateway)",
        r"|(?:错误|异常)[:：]|出错|\p{Han}{0,6}失败(?:$|[:：，。！]))",
    ))
});

/// Marks them, and counts them apart from the other `failures` that the record itself marks.
pub fn mark(story: &mut Story, failures: i64) {
    let count = |story: &Story| {
        story.nodes.iter().filter(|node| node.span.failed && node.is_agents_call(&story.nodes)).count() as i64
    };
    story.summary.other_errors = (failures - count(story)).max(0);
    for at in 0..story.nodes.len() {
        let (nodes, result) = (&story.nodes, &story.nodes[at]);
        let Some(call) = result.parent.filter(|&parent| nodes[parent].is_agents_call(nodes)) else {
            continue;
        };
        if result.span.kind == SpanKind::Result
            && (result.span.failed || says_failure(&plain_text(&result.span.body)))
        {
            story.nodes[call].failed_unmarked |= !story.nodes[call].span.failed;
            story.nodes[at].span.failed = true;
            story.nodes[call].span.failed = true;
        }
    }
    story.summary.errors = count(story);
}

fn says_failure(body: &str) -> bool {
    FAILURE.is_match(body) || body.trim_start().starts_with('{') && json_says_failure(body)
}

fn json_says_failure(body: &str) -> bool {
    static MAY: Pattern =
        LazyLock::new(|| pattern(r#"error|fail|失败|"(?:success|ok)": *false|(?:exit_?[cC]|return_?c)ode"#));
    if !MAY.is_match(body) {
        return false;
    }
    let Ok(Value::Object(fields)) = serde_json::from_str(body) else { return false };
    fields.iter().any(|(key, value)| match (key.as_str(), value) {
        ("error" | "errors", Value::String(text)) => !text.trim().is_empty(),
        ("error" | "errors", Value::Array(items)) => !items.is_empty(),
        ("error" | "errors", Value::Object(details)) => !details.is_empty(),
        ("error" | "is_error" | "isError", Value::Bool(failed)) => *failed,
        ("success" | "ok", Value::Bool(worked)) => !worked,
        ("status", Value::String(status)) => {
            matches!(status.as_str(), "error" | "failed" | "failure" | "失败")
        }
        ("exit_code" | "exitCode" | "returncode" | "return_code", code) => {
            code.as_i64().is_some_and(|code| code > 0)
        }
        _ => false,
    })
}
