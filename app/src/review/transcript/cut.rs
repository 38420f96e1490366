//! Cutting long text short.

pub fn line_end(text: &str, lines: usize) -> Option<usize> {
    text.match_indices('\n').nth(lines - 1).map(|(end, _)| end)
}

/// As much of `text` as is within both limits.
pub fn cut(text: &str, max_bytes: usize, max_lines: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes).min(line_end(text, max_lines).unwrap_or(usize::MAX))]
}
