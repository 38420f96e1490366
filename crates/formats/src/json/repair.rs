//! Rewrites what common writers emit, and strict JSON forbids, as JSON.

/// What to do with a raw control character, such as NUL or a tab, in a string.
#[derive(Clone, Copy, PartialEq)]
pub enum Controls {
    Escape,
    Keep,
}

/// Quotes bare `NaN` and `Infinity`, and replaces lone surrogates with U+FFFD.
pub fn repair(text: &str, controls: Controls) -> String {
    let mut repaired = String::with_capacity(text.len());
    let (mut rest, mut in_string) = (text, false);
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '\\' if in_string => match (escaped_unit(rest), rest.get(6..).and_then(escaped_unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => {
                    length = 12;
                    repaired.push_str(&rest[..length]);
                }
                (Some(0xD800..=0xDFFF), _) => {
                    length = 6;
                    repaired.push(char::REPLACEMENT_CHARACTER);
                }
                _ => {
                    length += rest[1..].chars().next().map_or(0, char::len_utf8);
                    repaired.push_str(&rest[..length]);
                }
            },
            '\0'..='\x1F' if in_string && controls == Controls::Escape => {
                repaired.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            '\0' if !in_string => {}
            'N' | 'I' | '-'
                if !in_string
                    && let Some(word) =
                        ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word)) =>
            {
                length = word.len();
                repaired.extend(["\"", word, "\""]);
            }
            _ => {
                in_string ^= character == '"';
                repaired.push(character);
            }
        }
        rest = &rest[length..];
    }
    repaired
}

/// The UTF-16 unit of a leading `\uXXXX`.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}
