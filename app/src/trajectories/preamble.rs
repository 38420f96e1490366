//! A harness may open every task with the same words, which would fill the list's column.

/// A shorter one costs little room.
const SHORTEST: usize = 20;

/// The whole sentences or labels that all of the `texts` open with, if they go on in at least three ways.
pub fn shared_preamble<'a>(texts: impl Iterator<Item = &'a str>) -> &'a str {
    let mut texts = Vec::from_iter(texts);
    texts.sort_unstable();
    texts.dedup();
    let [first, _, .., last] = texts[..] else { return "" };
    let same = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    let shared = &first[..first.floor_char_boundary(same)];
    let ends =
        [". ", ": ", "> ", "。", "："].into_iter().filter_map(|end| Some(shared.rfind(end)? + end.len()));
    ends.max().filter(|&end| end >= SHORTEST && end < first.len()).map_or("", |end| &first[..end])
}

#[cfg(test)]
mod tests {
    use super::shared_preamble;

    #[test]
    fn it_ends_with_a_sentence_and_needs_three_different_tasks() {
        let of = |opening: &str, tasks: &[&str]| {
            let texts = Vec::from_iter(tasks.iter().map(|task| format!("{opening}{task}")));
            shared_preamble(texts.iter().map(String::as_str)).to_owned()
        };
        assert_eq!(of("<task> Solve this issue: Fix ", &["a", "b", "c"]), "<task> Solve this issue: ");
        assert_eq!(of("请解决下面的问题：修", &["复", "改", "订"]), "请解决下面的问题：");
        assert_eq!(of("<task> Solve this issue: ", &["a", "b", "b"]), "");
        assert_eq!(of("<task> Solve this issue: ", &["", "a", "b"]), "");
        assert_eq!(of("Please refund the order number ", &["1", "2", "3"]), "");
    }
}
