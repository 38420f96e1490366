//! Anthropic's content blocks.

use serde_json::{Value, json};

use super::Block;
use crate::{content, json};

pub fn block(kind: &str, block: &Value) -> Option<Block> {
    match kind {
        "thinking" => Some(Block::Reasoning(content::parts(block.get("thinking")?))),
        "redacted_thinking" => Some(Block::Reasoning(Vec::new())),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => Some(Block::Call(super::call(block))),
        // MCP's images have `data` without a `source` around it.
        "image" => Block::image(&block.get("source").unwrap_or(block)["data"]),
        "web_search_result" => {
            let mut readable = block.clone();
            readable.as_object_mut()?.retain(|key, _| key != "encrypted_content" && key != "type");
            Some(Block::Body(content::parts(&readable)))
        }
        _ if kind.ends_with("tool_result") => {
            let content = &block["content"];
            let server_error =
                content["type"].as_str().is_some_and(|kind| kind.ends_with("tool_result_error"));
            let mut result = super::tool_result(&block["tool_use_id"], content);
            result.failed = server_error || block["is_error"] == true;
            Some(Block::Result(result))
        }
        _ => None,
    }
}

/// Citations cut an answer into blocks in mid-sentence. This joins them, if there are any.
pub fn join_cited(blocks: &[Value]) -> Option<Vec<Value>> {
    blocks.iter().find(|block| !json::items(&block["citations"]).is_empty())?;
    let is_text = |block: &Value| block["type"] == "text" && block["text"].is_string();
    let join = |run: &[Value]| match run {
        [only] => only.clone(),
        _ => {
            json!({"type": "text", "text": run.iter().filter_map(|block| block["text"].as_str()).collect::<String>()})
        }
    };
    Some(blocks.chunk_by(|a, b| is_text(a) && is_text(b)).map(join).collect())
}
