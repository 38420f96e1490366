//! What the body of a tool's result says of how the call went.

use std::sync::LazyLock;

use serde_json::Value;

use super::words::{Pattern, pattern};

/// Only the opening counts: further down, a file or a page may speak of errors that are not this call's.
static FAILURE: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"^[\s\[<]*(?:(?i:error|fatal|failed|failure|exception)(?: *[:\]>!]| to | while | executing | occurred|$)",
        r"|[A-Za-z.]+(?:Error|Exception) *[:(]|Traceback \(most recent|(?i:an error occurred|permission denied|access denied)",
        r"|(?:HTTP[/0-9.]* )?[45][0-9]{2} (?:Bad|Unauthorized|Forbidden|Not Found|Too Many|Internal|Service|Gateway)",
        r"|(?:错误|异常)[:：]|出错|\p{Han}{0,6}失败(?:$|[:：，。！]))",
    ))
});
static NOTHING: Pattern = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:\[\s*\]|\{\s*\}|null|none|""|\{\s*"\w+":\s*\[\s*\]\s*\}|)$|^(?:no (?:\w+ )?(?:results?|matches|records?|rows|\w+ found)\b|0 results|未找到|没有找到|无结果|暂无)"#,
    )
});

pub fn says_failure(body: &str) -> bool {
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

pub fn says_nothing(body: &str) -> bool {
    NOTHING.is_match(body.trim())
}
