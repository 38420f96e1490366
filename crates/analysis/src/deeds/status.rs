//! How a call ended.

use std::sync::LazyLock;

use serde_json::{Map, Value};
use stepmark_model::Span;

use crate::patterns::{Pattern, pattern};
use crate::screening::record::Call;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Exited(i64),
    /// By the record or by its output. A pipe may have hidden the exit status.
    Failed,
    /// It returned, and nothing says how it went.
    Returned,
    NoResult,
}

/// A harness says it before or after the output. Further in, it would be the output's own words.
const EDGE: usize = 300;

static EXIT_STATUS: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r#"(?mi)(?:^<return_?code>|^\[?(?:the )?(?:(?:process|command) (?:exited|finished|completed|failed) with (?:exit )?"#,
        r#"|exit )(?:code|status):? *|[{,] *"(?:exit|return)_?code": *)(-?[0-9]+)"#,
    ))
});

impl Status {
    pub(super) fn of(call: &Call, result: Option<&Span>, is_check: bool) -> Status {
        let has_failed = if is_check { call.reports_failure() } else { call.failed };
        let runs = !call.command.is_empty();
        let code =
            call.result.as_deref().and_then(code_in_text).or_else(|| code_in_fields(&result?.attributes));
        match code.filter(|_| runs) {
            Some(code) if code > 0 || code == 0 && !has_failed => Status::Exited(code),
            _ if has_failed => Status::Failed,
            Some(code) => Status::Exited(code),
            None if call.result.is_some() => Status::Returned,
            None => Status::NoResult,
        }
    }

    /// A negative status is how some harnesses say that the command is still running.
    pub fn is_failure(self) -> bool {
        matches!(self, Status::Failed | Status::Exited(1..))
    }
}

fn code_in_text(result: &str) -> Option<i64> {
    let start = &result[..result.floor_char_boundary(EDGE)];
    let end = &result[result.floor_char_boundary(result.len().saturating_sub(EDGE))..];
    [start, end].into_iter().find_map(|text| EXIT_STATUS.captures(text)?[1].parse().ok())
}

fn code_in_fields(fields: &Map<String, Value>) -> Option<i64> {
    let own = |fields: &Map<String, Value>| {
        ["exit_code", "exitCode", "returncode"].iter().find_map(|&key| fields.get(key)?.as_i64())
    };
    own(fields).or_else(|| fields.values().filter_map(Value::as_object).find_map(own))
}
