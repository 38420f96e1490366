//! A call's arguments in a form in which key order, spacing and `1.0` for `1` make no difference.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use stepmark_model::{Part, plain_text};

/// Each value as JSON, under a path such as `flights[0].date`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arguments(BTreeMap<String, String>);

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub path: String,
    pub left: Option<String>,
    pub right: Option<String>,
}

impl Arguments {
    pub fn of(parts: &[Part]) -> Arguments {
        let text = plain_text(parts);
        let whole = serde_json::from_str(&text).unwrap_or_else(|_| Value::from(text.trim()));
        let (mut leaves, mut waiting) = (BTreeMap::new(), vec![(String::new(), &whole)]);
        while let Some((path, value)) = waiting.pop() {
            match value {
                Value::Object(fields) if !fields.is_empty() || path.is_empty() => {
                    let dot = if path.is_empty() { "" } else { "." };
                    waiting.extend(fields.iter().map(|(key, value)| (format!("{path}{dot}{key}"), value)));
                }
                Value::Array(items) if !items.is_empty() => {
                    waiting
                        .extend(items.iter().enumerate().map(|(at, item)| (format!("{path}[{at}]"), item)));
                }
                Value::String(text) if text.is_empty() && path.is_empty() => {}
                leaf => {
                    let json = leaf.to_string();
                    let is_decimal = leaf.is_number() && json.contains('.') && !json.contains(['e', 'E']);
                    let json =
                        if is_decimal { json.trim_end_matches('0').trim_end_matches('.') } else { &json };
                    leaves.insert(path, json.to_owned());
                }
            }
        }
        Arguments(leaves)
    }

    /// Each path with its value as JSON, in the order of the paths.
    pub fn leaves(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, json)| (path.as_str(), json.as_str()))
    }

    pub fn differences(&self, right: &Arguments) -> Vec<Difference> {
        let paths: BTreeSet<&String> = self.0.keys().chain(right.0.keys()).collect();
        let differing = paths.into_iter().filter(|&path| self.0.get(path) != right.0.get(path));
        differing
            .map(|path| Difference {
                path: path.clone(),
                left: self.0.get(path).cloned(),
                right: right.0.get(path).cloned(),
            })
            .collect()
    }
}
