//! LangChain's messages, which have a class or a `type` where others have a role.

use serde_json::{Value, json};

use crate::json;

/// `item` as a chat message if it is one of LangChain's, however it was serialised. Otherwise `item`.
pub fn plain(item: &Value) -> Value {
    if let [role, content] = json::items(item)
        && super::role(role).is_some()
    {
        return json!({"role": role, "content": content});
    }
    let (class, fields) = match item["type"].as_str() {
        Some("constructor") => (json::items(&item["id"]).last().and_then(Value::as_str), &item["kwargs"]),
        kind => (kind, item.get("data").filter(|data| data.is_object()).unwrap_or(item)),
    };
    let by_class = class.map(|class| class.trim_end_matches("Chunk").trim_end_matches("Message").into());
    let role = fields.get("role").cloned().or(by_class.filter(|role| super::role(role).is_some()));
    let (Some(role), Some(_), Some(fields)) = (role, fields.get("content"), fields.as_object()) else {
        return item.clone();
    };
    let mut message = fields.clone();
    message.insert("role".into(), role);
    // The provider's own fields. The calls among them count only where none were parsed.
    if let Some(Value::Object(extra)) = message.shift_remove("additional_kwargs") {
        for (key, value) in extra {
            if message.get(&key).is_none_or(|own| own.is_null() || *own == json!([])) {
                message.insert(key, value);
            }
        }
    }
    if let Some(Value::Array(unparsed)) = message.shift_remove("invalid_tool_calls")
        && let Value::Array(calls) = message.entry("tool_calls").or_insert(json!([]))
    {
        let listed = calls.clone();
        calls.extend(unparsed.into_iter().filter(|call| listed.iter().all(|own| own["id"] != call["id"])));
    }
    message.into()
}
