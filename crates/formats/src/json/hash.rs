//! The identity of a record that has no id.

use blake3::Hasher;
use serde_json::Value;

/// A hash of `value` that ignores whitespace, key order, escapes and the spelling of numbers.
/// Stored trajectories are found again by it, so it must never change.
pub fn hash(value: &Value) -> String {
    let mut hasher = Hasher::new();
    feed(&mut hasher, value);
    hasher.finalize().to_hex()[..32].to_owned()
}

fn feed(hasher: &mut Hasher, value: &Value) {
    match value {
        Value::Null => tag(hasher, b'0', 0),
        Value::Bool(yes) => tag(hasher, b'?', usize::from(*yes)),
        Value::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) => text(hasher, b'#', &float.to_string()),
            None => text(hasher, b'#', number.as_str()),
        },
        Value::String(string) => text(hasher, b'"', string),
        Value::Array(items) => {
            tag(hasher, b'[', items.len());
            items.iter().for_each(|item| feed(hasher, item));
        }
        Value::Object(map) => {
            tag(hasher, b'{', map.len());
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            for (key, value) in entries {
                text(hasher, b':', key);
                feed(hasher, value);
            }
        }
    }
}

fn tag(hasher: &mut Hasher, kind: u8, length: usize) {
    hasher.update(&[kind]).update(&(length as u64).to_le_bytes());
}

fn text(hasher: &mut Hasher, kind: u8, text: &str) {
    tag(hasher, kind, text.len());
    hasher.update(text.as_bytes());
}
