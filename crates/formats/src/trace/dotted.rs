//! Attributes that a store has nested, under the dotted keys that they were sent with.

use serde_json::{Map, Value};

/// What lies under these is the user's own data, and no further key.
const VALUES: &[&str] = &[
    "value",
    "content",
    "metadata",
    "arguments",
    "args",
    "result",
    "parameters",
    "invocation_parameters",
    "json_schema",
    "tool_call_args",
    "tool_response",
    "llm_request",
    "llm_response",
];
/// The lists that OpenInference numbers into its keys.
const LISTS: &[&str] =
    &["input_messages", "output_messages", "tool_calls", "contents", "documents", "output_documents"];

/// Nulls are left out: a data frame has one in every column that a span does not use.
pub fn dotted(nested: Map<String, Value>) -> Map<String, Value> {
    let mut flat = Map::new();
    for (key, value) in nested {
        add(&mut flat, key, value);
    }
    flat
}

fn add(flat: &mut Map<String, Value>, key: String, value: Value) {
    let last = key.rsplit('.').next().unwrap_or_default();
    match value {
        Value::Null => {}
        Value::String(text) if text == "NaN" => {}
        Value::Object(map) if !VALUES.contains(&last) => {
            for (inner, value) in map {
                add(flat, format!("{key}.{inner}"), value);
            }
        }
        Value::Array(items) if LISTS.contains(&last) && !key.starts_with("gen_ai.") => {
            items.into_iter().zip(0..).for_each(|(item, place)| add(flat, format!("{key}.{place}"), item));
        }
        value => _ = flat.insert(key, value),
    }
}
