//! Small rules about text that several crates share.

use unicode_normalization::UnicodeNormalization;

/// The start of `text` on one line, with an ellipsis if there is more than `length` characters.
pub fn opening(text: &str, length: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut characters = spaced.skip(1);
    let mut line: String = characters.by_ref().take(length).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// Text as it is compared: in lower case, with single spaces, and full-width letters and digits made plain.
pub fn folded(text: &str) -> String {
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from_u32(letter as u32 - 0xfee0).unwrap_or(letter),
        '−' => '-',
        _ => letter,
    };
    let words: Vec<String> = text.split_whitespace().map(|word| word.nfc().map(narrow).collect()).collect();
    words.join(" ").to_lowercase()
}
