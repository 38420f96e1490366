//! Numbers as people read them, on pages and on the command line.

use crate::{Phrase, phrase};

/// With thousands separators.
pub fn count(number: impl ToString) -> String {
    let digits = number.to_string();
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let groups: Vec<&str> =
        digits.as_bytes().rchunks(3).rev().filter_map(|group| str::from_utf8(group).ok()).collect();
    format!("{sign}{}", groups.join(","))
}

pub fn duration(ms: i64) -> String {
    let seconds = ms / 1000;
    match ms {
        ..1000 => format!("{ms} ms"),
        1000..60_000 => format!("{seconds}.{} s", ms % 1000 / 100),
        60_000..3_600_000 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// The name of something that a run spends, and how to write an amount of it, by its key.
pub fn measure(key: &str) -> (Phrase, fn(f64) -> String) {
    match key {
        "cost_usd" => (phrase!("Cost", "成本"), |dollars| format!("${dollars:.4}")),
        "tokens" => (phrase!("Tokens", "Token 数"), |tokens| count(tokens.round() as i64)),
        "duration_ms" => (phrase!("Duration", "耗时"), |ms| duration(ms.round() as i64)),
        "steps" => (phrase!("The agent's steps", "智能体步数"), |steps| format!("{steps:.1}")),
        "tool_errors" => (phrase!("Failed calls", "失败的调用"), |calls| format!("{calls:.2}")),
        _ => (phrase!("Tool calls", "工具调用"), |calls| format!("{calls:.2}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_well() {
        assert_eq!([count(0), count(999), count(1164), count(-123_456)], ["0", "999", "1,164", "-123,456"]);
        assert_eq!([40, 2150, 61_000, 3_720_000].map(duration), ["40 ms", "2.1 s", "1m 01s", "1h 02m"]);
    }
}
