//! Anthropic's Messages API and OpenAI's Responses API.

use serde_json::json;
use stepmark_model::Part;

use crate::stories::{story, told};
use crate::{only, span};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUg==";

#[test]
fn a_server_tool_splits_its_message_and_citations_do_not() {
    let record = json!({"system": [{"type": "text", "text": "Rules"}], "messages": [{"role": "assistant", "content": [
        {"type": "redacted_thinking", "data": "secret"},
        {"type": "server_tool_use", "id": "a", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "a", "content": [{"type": "web_search_result", "title": "T", "encrypted_content": "x"}]},
        {"type": "text", "text": "It is "},
        {"type": "text", "text": "sunny", "citations": [{"title": "T"}]},
    ]}]});
    assert_eq!(only(&record).format, "anthropic-messages");
    assert_eq!(
        told(&story(&[record])),
        ["System Rules", "Model", ".Tool web_search {}", r#"..Result {"title":"T"}"#, "Model It is sunny"]
    );
}

#[test]
fn parallel_results_keep_their_images_and_the_response_its_cached_tokens() {
    let call = |id| json!({"type": "tool_use", "id": id, "name": id, "input": {}});
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}});
    let story = story(&[json!({
        "messages": [{"role": "assistant", "content": [call("a"), call("b")]}, {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "b", "content": [image]}, {"type": "tool_result", "tool_use_id": "a", "content": "A"}]}],
        "response": {"type": "message", "role": "assistant", "content": "Done", "stop_reason": "end_turn",
                     "usage": {"input_tokens": 1, "cache_read_input_tokens": 10, "output_tokens": 100}},
    })]);
    assert_eq!(told(&story), ["Model", ".Tool a {}", "..Result A", ".Tool b {}", "..Result", "Model Done"]);
    assert!(matches!(story.nodes[4].span.body[..], [Part::Image { .. }]));
    assert_eq!((story.summary.tokens, story.head.stop_reason.as_deref()), (Some(111), Some("end_turn")));
}

#[test]
fn a_run_of_items_is_one_reply_linked_by_call_id() {
    let items = json!([
        {"role": "user", "content": "Go"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "id": "b", "call_id": "a", "name": "first", "arguments": "{\"q\": \"\\u9000\"}"},
        {"type": "function_call", "id": "a", "call_id": "b", "name": "second", "arguments": "{oops"},
        {"type": "function_call_output", "call_id": "b", "output": "2"},
        {"type": "function_call_output", "call_id": "a", "output": "1"},
        {"type": "web_search_call", "id": "c", "status": "failed"},
    ]);
    for record in [json!({"input": items}), json!({"request": {"input": items}}), items] {
        assert_eq!(only(&record).format, "openai-responses");
        assert_eq!(
            told(&story(&[record])),
            [
                "User Go",
                "Model",
                ".Thought Hm",
                r#".Tool first {"q":"退"}"#,
                "..Result 1",
                ".Tool second {oops",
                "..Result 2",
                "Model",
                ".Tool! web_search",
                "..Result!",
            ]
        );
    }
}

#[test]
fn a_gym_rollout_has_a_task_a_reward_and_its_findings() {
    let rollout = |answer: &str| {
        only(json!({
            "responses_create_params": {"tools": [{"type": "function", "name": "click"}], "input": [
                {"role": "user", "content": [{"type": "input_image", "image_url": format!("data:image/png;base64,{PNG}")}]}]},
            "response": {"model": "m", "usage": {"input_tokens": 5, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 1},
                         "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}]},
            "reward": 1.0, "hit": true, "_ng_task_index": 4, "_ng_rollout_index": 0,
        }))
    };
    let (one, other) = (rollout("Red"), rollout("Blue"));
    let head = &one.head;
    assert_eq!(
        json!([head.task, head.trial, head.model, head.tools, head.final_answer, head.usage.tokens()]),
        json!(["4", 0, "m", ["click"], "Red", 6])
    );
    assert_eq!((head.reward, &*head.scores[0].checks[0].name), (Some(1.0), "hit"));
    assert!(matches!(span(&one, "m1").body[..], [Part::Image { .. }]));
    assert_ne!(one.digest, other.digest);
}
