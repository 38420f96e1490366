//! Whether a tool's result is empty.

use std::sync::LazyLock;

use crate::patterns::{Pattern, pattern};

static NOTHING: Pattern = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:\[\s*\]|\{\s*\}|null|none|""|\{\s*"\w+":\s*\[\s*\]\s*\}|)$|^(?:no (?:\w+ )?(?:results?|matches|records?|rows|\w+ found)\b|0 results|未找到|没有找到|无结果|暂无)"#,
    )
});

pub fn says_nothing(body: &str) -> bool {
    NOTHING.is_match(body.trim())
}
