//! A span's attributes, which are taken out as they find their place.

use serde_json::{Map, Value};
use stepmark_model::Part;

use crate::{content, json};

/// Deeper than any convention's keys. What lies past it stays one key.
const KEY_SEGMENTS: usize = 12;

pub struct Attributes {
    /// Those that nothing has taken yet.
    pub left: Map<String, Value>,
}

impl Attributes {
    pub fn has(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.left.contains_key(*key))
    }

    pub fn has_prefix(&self, prefixes: &[&str]) -> bool {
        self.left.keys().any(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)))
    }

    /// Reads the first of `keys` that is a name, and leaves it in place.
    pub fn label(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| json::label(self.left.get(*key)?))
    }

    /// Takes the first of `keys` that `read` accepts.
    pub fn take<T>(&mut self, keys: &[&str], read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let (key, value) = keys.iter().find_map(|key| Some((key, read(self.left.get(*key)?)?)))?;
        self.left.shift_remove(*key);
        Some(value)
    }

    pub fn take_parts(&mut self, keys: &[&str]) -> Vec<Part> {
        self.take(keys, |value| Some(content::parts(value)).filter(|parts| !parts.is_empty()))
            .unwrap_or_default()
    }

    /// Takes a list that was flattened into keys such as `prefix.0.role`. Segments named in `wrappers`
    /// add a level and no meaning, and are left out.
    pub fn take_list(&mut self, prefix: &str, wrappers: &[&str]) -> Vec<Value> {
        let mut tree = Value::Null;
        self.left.retain(|key, value| {
            let path = key.strip_prefix(prefix).and_then(|path| path.strip_prefix('.'));
            let Some(path) = path.filter(|path| path.starts_with(|c: char| c.is_ascii_digit())) else {
                return true;
            };
            let mut slot = &mut tree;
            for segment in path.splitn(KEY_SEGMENTS, '.').filter(|segment| !wrappers.contains(segment)) {
                if !slot.is_object() {
                    *slot = Map::new().into();
                }
                slot = &mut slot[segment];
            }
            *slot = value.take();
            false
        });
        match with_lists(tree) {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            other => vec![other],
        }
    }
}

/// Turns each object whose keys are all numbers into a list, in numeric order.
fn with_lists(value: Value) -> Value {
    let Value::Object(map) = value else { return value };
    let is_list = !map.is_empty() && map.keys().all(|key| key.parse::<u64>().is_ok());
    let entries = map.into_iter().map(|(key, value)| (key, with_lists(value)));
    if !is_list {
        return Value::Object(entries.collect());
    }
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|(key, _)| key.parse::<u64>().ok());
    entries.into_iter().map(|(_, value)| value).collect()
}
