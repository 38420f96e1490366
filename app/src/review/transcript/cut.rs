//! Cutting long text short.

#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: usize,
    pub lines: usize,
}

fn line_end(text: &str, lines: usize) -> Option<usize> {
    text.match_indices('\n').nth(lines - 1).map(|(end, _)| end)
}

/// As much of `text` as is within the limit.
pub fn cut(text: &str, limit: Limit) -> &str {
    &text[..text.floor_char_boundary(limit.bytes).min(line_end(text, limit.lines).unwrap_or(usize::MAX))]
}

/// The start of `text`, if it is long enough to be worth folding.
pub fn excerpt(text: &str, limit: Limit) -> Option<&str> {
    // Folding away only a little would cost a click and save nothing.
    let is_long = text.len() > limit.bytes * 3 / 2 || line_end(text, limit.lines * 3 / 2).is_some();
    if is_long { Some(cut(text, limit)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::{Limit, excerpt};

    #[test]
    fn folds_only_what_is_well_past_a_limit_and_never_inside_a_character() {
        assert_eq!(excerpt("a\nb\nc", Limit { bytes: 100, lines: 2 }), None);
        assert_eq!(excerpt("a\nb\nc\nd", Limit { bytes: 100, lines: 2 }), Some("a\nb"));
        assert_eq!(excerpt("退款退款退款", Limit { bytes: 7, lines: 2 }), Some("退款"));
    }
}
