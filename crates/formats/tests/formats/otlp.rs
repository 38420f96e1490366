use serde_json::{Value, json};
use stepmark_model::{Span, SpanKind, plain_text};

use crate::{only, outline, read};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

pub fn pairs(attributes: Value) -> Value {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::Number(number) if number.is_i64() => {
            json!({"key": key, "value": {"intValue": number.to_string()}})
        }
        Value::Number(_) => json!({"key": key, "value": {"doubleValue": value}}),
        Value::String(_) => json!({"key": key, "value": {"stringValue": value}}),
        _ => json!({"key": key, "value": {"stringValue": value.to_string()}}),
    };
    attributes.as_object().unwrap().iter().map(pair).collect()
}

pub fn request(spans: Value) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

/// The span that has these attributes and other fields.
fn converted(attributes: Value, mut span: Value) -> Span {
    (span["traceId"], span["spanId"], span["attributes"]) = (json!(TRACE), json!("a1"), pairs(attributes));
    only(request(json!([span]))).spans.remove(0)
}

#[test]
fn every_envelope_gives_the_same_span() {
    let spec = request(
        json!([{"traceId": TRACE.to_uppercase(), "spanId": "00f067aa0ba902b7", "parentSpanId": "", "name": "work",
        "startTimeUnixNano": "1767225600000000001", "endTimeUnixNano": "1767225600000000008", "status": {"code": 2, "message": "no"}}]),
    );
    let protobuf = json!([{"resource_spans": [{"scope_spans": [{"spans": [{"trace_id": "CvdlGRbNQ92ESOshHIAxnA==", "span_id": "APBnqgupArc=",
        "name": "work", "start_time_unix_nano": "1767225600000000001", "end_time_unix_nano": "1767225600000000008",
        "status": {"code": "STATUS_CODE_ERROR", "message": "no"}}]}]}]}]);
    let tempo = json!({"batches": [{"instrumentationLibrarySpans": [{"spans": [{"traceId": TRACE, "spanId": "00f067aa0ba902b7",
        "parentSpanId": "0000000000000000", "name": "work", "startTimeUnixNano": 1767225600000000001_i64,
        "endTimeUnixNano": 1767225600000000008_i64, "status": {"code": 2, "message": "no"}}]}]}]});
    for file in [spec, protobuf, tempo] {
        let trajectory = only(file);
        let span = &trajectory.spans[0];
        assert_eq!(
            (trajectory.source_id.as_str(), outline(&trajectory)),
            (TRACE, vec!["00f067aa0ba902b7 Plumbing! work()".into()])
        );
        assert_eq!(
            (span.start, span.duration, span.error.as_deref()),
            (Some(1767225600000000001), Some(7), Some("no"))
        );
    }
}

#[test]
fn every_convention_gives_the_same_model_call() {
    let new = json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 2,
        "gen_ai.system_instructions": [{"type": "text", "content": "Rules"}],
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Hi"}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c0", "response": "Old"}]}],
        "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": "Hello"},
            {"type": "tool_call", "id": "c1", "name": "f", "arguments": {"x": 1}}]}],
    });
    let old = json!({
        "gen_ai.response.model": "m", "gen_ai.usage.prompt_tokens": 9, "gen_ai.usage.completion_tokens": "2",
        "gen_ai.prompt.10.role": "tool", "gen_ai.prompt.10.tool_call_id": "c0", "gen_ai.prompt.10.content": "Old",
        "gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Rules",
        "gen_ai.prompt.2.role": "user", "gen_ai.prompt.2.content": [{"type": "text", "text": "Hi"}],
        "gen_ai.completion.0.content": "Hello", "gen_ai.completion.0.tool_calls.0.id": "c1",
        "gen_ai.completion.0.tool_calls.0.name": "f", "gen_ai.completion.0.tool_calls.0.arguments": {"x": 1},
    });
    let open_inference = json!({
        "openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.prompt": 9, "llm.token_count.completion": 2,
        "input.value": "repeats the prompt",
        "llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.content": "Rules",
        "llm.input_messages.1.message.role": "user", "llm.input_messages.1.message.contents.0.message_content.type": "text",
        "llm.input_messages.1.message.contents.0.message_content.text": "Hi",
        "llm.input_messages.2.message.role": "tool", "llm.input_messages.2.message.tool_call_id": "c0",
        "llm.input_messages.2.message.content": "Old",
        "llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "Hello",
        "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c1",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "f",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": {"x": 1},
    });
    let bare = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 2});
    let event = |name: &str, attributes| json!({"name": name, "attributes": pairs(attributes)});
    let events = json!({"events": [
        event("gen_ai.system.message", json!({"content": "Rules"})),
        event("gen_ai.user.message", json!({"content": [{"text": "Hi"}]})),
        event("gen_ai.tool.message", json!({"id": "c0", "content": "Old"})),
        event("gen_ai.choice", json!({"message": {"content": "Hello", "tool_calls": [{"id": "c1", "function": {"name": "f", "arguments": {"x": 1}}}]}})),
    ]});
    for span in [
        converted(new, json!({})),
        converted(old, json!({})),
        converted(open_inference, json!({})),
        converted(bare, events),
    ] {
        let prompt: Vec<_> = span
            .prompt
            .iter()
            .map(|said| (said.kind, plain_text(&said.body), said.call_id.as_deref()))
            .collect();
        assert_eq!(
            prompt,
            [
                (SpanKind::System, "Rules".into(), None),
                (SpanKind::User, "Hi".into(), None),
                (SpanKind::Result, "Old".into(), Some("c0"))
            ]
        );
        assert_eq!(
            (span.kind, span.model.as_deref(), span.usage.tokens()),
            (SpanKind::Model, Some("m"), Some(11))
        );
        assert_eq!((plain_text(&span.body), span.input.len()), ("Hello".into(), 0));
        assert_eq!(
            json!(span.calls),
            json!([{"id": "c1", "name": "f", "arguments": [{"json": "{\"x\":1}"}]}])
        );
    }
}

#[test]
fn kinds_and_their_content() {
    let cases = json!([
        [{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": "in", "gen_ai.tool.call.result": "out"}, "Tool find(in) out"],
        [{"openinference.span.kind": "TOOL", "tool.name": "f", "input.value": "in", "output.value": "out"}, "Tool f(in) out"],
        [{"openinference.span.kind": "AGENT", "agent.name": "a", "input.value": "in", "output.value": "out"}, "Agent a(in) out"],
        [{"openinference.span.kind": "RETRIEVER", "input.value": "in", "retrieval.documents.0.document.content": "doc"}, "Retrieval execute_tool find(in) doc"],
        [{"db.query.text": "select 1"}, "Sql execute_tool find(select 1)"],
        [{"http.method": "GET", "http.url": "/x"}, "Http execute_tool find(GET /x)"],
        [{"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e", "gen_ai.usage.input_tokens": 1}, "Plumbing execute_tool find()"],
    ]);
    for case in cases.as_array().unwrap() {
        let span = json!({"traceId": TRACE, "spanId": "a1", "name": "execute_tool find", "attributes": pairs(case[0].clone())});
        assert_eq!(outline(&only(request(json!([span])))), [format!("a1 {}", case[1].as_str().unwrap())]);
    }
}

#[test]
fn reasoning_becomes_a_thought() {
    let reply = json!([{"role": "assistant", "parts": [{"type": "reasoning", "content": "Why"}]}]);
    let attributes = pairs(json!({"gen_ai.operation.name": "chat", "gen_ai.output.messages": reply}));
    let trajectory = only(request(json!([{"traceId": TRACE, "spanId": "a1", "attributes": attributes}])));
    assert_eq!(outline(&trajectory), ["a1 Model ()", "a1/thought < a1 Thought () Why"]);
}

#[test]
fn an_exception_is_a_failure_unless_it_only_ends_a_frameworks_wait() {
    let raised = |kind: &str| {
        let attributes = pairs(json!({"exception.type": kind, "exception.message": "x"}));
        converted(json!({}), json!({"events": [{"name": "exception", "attributes": attributes}]}))
    };
    assert_eq!((raised("KeyError").failed, raised("KeyError").error.as_deref()), (true, Some("KeyError: x")));
    assert!(!raised("GeneratorExit").failed);
    assert!(raised("asyncio.exceptions.CancelledError").failed, "the whole run was cancelled");

    let cancelled = |attributes: Value| {
        let event =
            json!({"name": "exception", "attributes": pairs(json!({"exception.type": "CancelledError"}))});
        converted(attributes, json!({"parentSpanId": "b2", "events": [event]}))
    };
    assert!(!cancelled(json!({})).failed);
    assert_eq!(cancelled(json!({"gen_ai.tool.name": "f"})).error.as_deref(), Some("CancelledError"));
    assert!(cancelled(json!({"gen_ai.operation.name": "chat"})).failed);
    assert_eq!(converted(json!({"error.type": "timeout"}), json!({})).error.as_deref(), Some("timeout"));
}

#[test]
fn a_request_gives_a_piece_for_each_trace_and_names_bad_spans() {
    let own = pairs(
        json!({"stepmark.task": "t", "stepmark.trial": 2, "stepmark.reward": 0.5, "stepmark.run": "own"}),
    );
    let mut file = request(json!([
        {"traceId": "a", "spanId": "1"}, {"traceId": "b", "spanId": "1"}, {"traceId": "a"}, {"traceId": "a", "spanId": "2", "attributes": own},
    ]));
    file["resourceSpans"][0]["resource"] = json!({"attributes": pairs(json!({"service.name": "shop", "stepmark.run": "shared", "stepmark.suite": "s"}))});
    let (pieces, problems) = read(file.to_string());
    assert_eq!(problems, ["in.json, line 1: Span 3 has no `traceId` or no `spanId`, and was left out."]);
    let [a, b] = &pieces[..] else { panic!("{pieces:?}") };
    assert_eq!((a.spans.len(), a.run.as_deref(), a.suite.as_deref()), (2, Some("own"), Some("s")));
    assert_eq!((a.head.task.as_deref(), a.head.trial, a.head.reward), (Some("t"), Some(2), Some(0.5)));
    assert_eq!((b.spans.len(), b.run.as_deref(), &b.head.task), (1, Some("shared"), &None));
    assert_eq!(json!(b.head.metadata), json!({"service.name": "shop"}));
}
