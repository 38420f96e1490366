//! The message parts of OpenTelemetry's GenAI conventions and of OpenInference.

use serde_json::Value;

use super::Block;
use crate::content;
use crate::fields::first_field;

pub fn block(kind: &str, block: &Value) -> Option<Block> {
    Some(match kind {
        "text" => Block::Body(content::parts(block.get("content")?)),
        "reasoning" | "thinking" => {
            Block::Reasoning(super::body(first_field(block, &["content", "text", "reasoning", "summary"])))
        }
        "tool_call" => Block::Call(super::call(block)),
        "tool_call_response" => {
            Block::Result(super::tool_result(&block["id"], first_field(block, &["response", "result"])))
        }
        "blob" => Block::image(&block["content"])?,
        "uri" => Block::Body(content::parts(block.get("uri")?)),
        "image" => Block::Body(content::parts(block.pointer("/image/image/url")?)),
        _ => return None,
    })
}
