//! The message parts of Vercel's AI SDK.

use serde_json::Value;

use super::Block;
use crate::fields::first_field;

pub fn block(kind: &str, block: &Value) -> Option<Block> {
    match kind {
        "tool-call" => Some(Block::Call(super::call(block))),
        "tool-result" => {
            let output = first_field(block, &["output", "result"]);
            let typed = output["type"].as_str().zip(output.get("value"));
            let failed = block["isError"] == true || typed.is_some_and(|(kind, _)| kind.starts_with("error"));
            let mut result =
                super::tool_result(&block["toolCallId"], typed.map_or(output, |(_, value)| value));
            result.failed = failed;
            Some(Block::Result(result))
        }
        _ => None,
    }
}
