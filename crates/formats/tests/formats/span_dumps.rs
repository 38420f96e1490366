//! OpenTelemetry spans outside OTLP, Phoenix's included.

use serde_json::{Value, json};
use stepmark_model::{Span, SpanKind, plain_text};

use crate::{only, outline, read, span};

const TRACE: &str = "000000000000000000000000000000ff";

fn flat(attributes: Value) -> Span {
    only(json!({"trace_id": "t", "span_id": "a", "name": "n", "attributes": attributes})).spans.remove(0)
}

fn prompt(span: &Span) -> Vec<String> {
    span.prompt.iter().map(|message| format!("{:?} {}", message.kind, plain_text(&message.body))).collect()
}

#[test]
fn every_envelope_gives_the_same_span() {
    let (own, parent) = ("000000000000000a", "000000000000000b");
    let (start, end) = ("2026-01-01T00:00:00Z", "2026-01-01T00:01:00.5Z");
    let (micros, nanos) = (1_767_225_600_000_000i64, 1_767_225_600_000_000_000i64);
    let tool = json!({"gen_ai.tool.name": "f"});
    let dumps = [
        json!([{"trace_id": TRACE, "span_id": own, "parent_span_id": parent, "name": "n", "start_time": nanos,
            "end_time": nanos + 60_500_000_000, "attributes": tool, "status": {"code": "ERROR", "message": "no"}}]),
        json!({"spans": [{"name": "n", "context": {"trace_id": 255, "span_id": 10}, "parent": {"span_id": 11}, "start_time": nanos,
            "end_time": end, "attributes": tool, "status": {"status_code": "error", "description": "no"}}]}),
        json!({"name": "n", "context": {"trace_id": format!("0x{TRACE}"), "span_id": format!("0x{own}")}, "parent_id": format!("0x{parent}"),
            "start_time": start, "end_time": end, "attributes": tool, "status": {"status_code": "ERROR", "description": "no"}}),
        json!({"Name": "n", "SpanContext": {"TraceID": TRACE, "SpanID": own}, "Parent": {"SpanID": parent}, "StartTime": start, "EndTime": end,
            "Attributes": [{"Key": "gen_ai.tool.name", "Value": {"Type": "STRING", "Value": "f"}}], "Status": {"Code": "Error", "Description": "no"}}),
        json!({"traceId": TRACE, "id": own, "parentId": parent, "name": "n", "timestamp": micros, "duration": 60_500_000,
            "attributes": tool, "status": {"code": 2, "message": "no"}}),
        json!({"trace_id": TRACE, "spans": [{"span_id": own, "parent_span_id": parent, "span_name": "n", "timestamp": start,
            "duration": "PT1M0.5S", "span_attributes": tool, "status_code": "Error", "status_message": "no"}]}),
        json!({"data": [{"spans": [{"traceID": TRACE, "spanID": own, "operationName": "n", "startTime": micros, "duration": 60_500_000,
            "references": [{"refType": "CHILD_OF", "traceID": "other", "spanID": "1"}, {"refType": "CHILD_OF", "traceID": TRACE, "spanID": parent}],
            "tags": [{"key": "gen_ai.tool.name", "value": "f"}, {"key": "error", "value": true}, {"key": "otel.status_description", "value": "no"}]}]}]}),
    ];
    let phoenix = [
        json!({"data": [{"id": "U3Bhbjox", "name": "n", "context": {"trace_id": TRACE, "span_id": own}, "parent_id": parent, "span_kind": "TOOL",
            "start_time": start, "end_time": end, "status_code": "ERROR", "status_message": "no", "attributes": {"tool": {"name": "f"}}}]}),
        json!({"name": "n", "context.trace_id": TRACE, "context.span_id": own, "parent_id": parent, "span_kind": "TOOL", "start_time": micros / 1000,
            "end_time": end, "status_code": "ERROR", "status_message": "no", "attributes.tool.name": "f", "attributes.input.value": null}),
    ];
    let all =
        dumps.iter().map(|file| (file, "otel-span-dump")).chain(phoenix.iter().map(|file| (file, "phoenix")));
    for (file, format) in all {
        let trajectory = only(file);
        assert_eq!((&*trajectory.format, &*trajectory.source_id), (format, TRACE), "{file}");
        assert_eq!(outline(&trajectory), [format!("{own} < {parent} Tool! f()")], "{file}");
        let span = &trajectory.spans[0];
        assert_eq!(
            (span.start, span.duration, span.error.as_deref()),
            (Some(nanos), Some(60_500_000_000), Some("no")),
            "{file}"
        );
    }
}

#[test]
fn any_agents_ids_keep_every_bit_and_its_output_holds_calls() {
    let trajectory = only(format!(
        r#"{{"final_output": "Done", "spans": [{{"name": "n", "context": {{"trace_id": {}, "span_id": {}}}, "parent": {{"span_id": null}},
        "attributes": {{"gen_ai.operation.name": "call_llm", "gen_ai.output": "[{{\"tool.name\": \"f\", \"tool.args\": \"{{}}\"}}]"}}}}]}}"#,
        u128::MAX,
        u64::MAX
    ));
    assert_eq!(trajectory.source_id, "f".repeat(32));
    let reply = span(&trajectory, &"f".repeat(16));
    assert_eq!((&reply.parent, &*reply.calls[0].name), (&None, "f"));
    assert_eq!(trajectory.head.final_answer.as_deref(), Some("Done"));
}

#[test]
fn nested_spans_are_children_and_one_without_an_id_is_reported() {
    let children = json!([{"span_id": "b", "span_name": "inner"}, {"span_name": "lost"}]);
    let file = json!({"trace_id": "t", "spans": [{"span_id": "a", "span_name": "outer", "timestamp": 1, "child_spans": children}]});
    let (pieces, problems) = read(file.to_string());
    assert_eq!(outline(&pieces[0]), ["a Plumbing outer()", "b < a Plumbing inner()"]);
    assert!(problems[0].contains("no span id"), "{problems:?}");
}

#[test]
fn nested_attributes_are_read_like_dotted_ones() {
    let asked = json!([{"message.role": "user", "message.content": "Hi"}]);
    let calls = json!([{"tool_call": {"function": {"name": "f", "arguments": {"a": {"b": 1}}}}}]);
    let said = json!([{"message": {"role": "assistant", "tool_calls": calls}}]);
    let span = flat(
        json!({"llm": {"input_messages": asked, "output_messages": said, "token_count": {"prompt": "7"}}}),
    );
    assert_eq!(prompt(&span), ["User Hi"]);
    assert_eq!(
        (plain_text(&span.calls[0].arguments), span.usage.input_tokens),
        (r#"{"a":{"b":1}}"#.into(), Some(7))
    );
}

#[test]
fn an_observation_is_a_result_whoever_it_is_sent_as() {
    for (calls, observes) in [("tool-call", "tool-response"), ("assistant", "user")] {
        let said = [
            ("user", "Observation: mine"),
            ("assistant", "Hm"),
            (calls, "Calling tools: f"),
            (observes, "Observation: 3"),
        ];
        let messages = said.map(|(role, content)| json!({"role": role, "content": content}));
        let span = flat(json!({"gen_ai.input.messages": messages}));
        assert_eq!(
            prompt(&span),
            ["User Observation: mine", "Model Hm\nCalling tools: f", "Result Observation: 3"]
        );
    }
}

#[test]
fn data_that_names_no_speaker_is_context() {
    let asked = |input: Value| prompt(&flat(json!({"openinference.span.kind": "LLM", "input.value": input})));
    assert_eq!(asked(json!({"rows": 3})), [r#"State {"rows":3}"#]);
    assert_eq!(asked(json!({"system": "Be kind", "prompt": "Hi"})), ["System Be kind", "User Hi"]);
}

#[test]
fn vercels_spans_hold_calls_and_results() {
    let result =
        json!({"type": "tool-result", "toolCallId": "1", "output": {"type": "error-text", "value": "no"}});
    let calls = json!([{"toolCallId": "2", "toolName": "f", "input": "{}"}]);
    let span = flat(json!({"ai.prompt.messages": json!([{"role": "tool", "content": [result]}]).to_string(),
        "ai.response.text": "Again", "ai.response.toolCalls": calls.to_string()}));
    assert_eq!(
        (span.kind, prompt(&span), span.prompt[0].failed),
        (SpanKind::Model, vec!["Result no".into()], true)
    );
    assert_eq!((&*plain_text(&span.body), span.calls[0].id.as_deref()), ("Again", Some("2")));
}

#[test]
fn the_tools_on_offer_are_listed() {
    let attributes = json!({"gen_ai.tool.definitions": r#"[{"type": "function", "name": "a"}]"#, "llm.request.functions.0.name": "b",
        "llm.tools.0.tool.json_schema": r#"{"type": "function", "function": {"name": "c"}}"#, "llm.request.functions.0.description": "d"});
    let trajectory = only(json!({"trace_id": "t", "span_id": "a", "name": "n", "attributes": attributes}));
    assert_eq!(trajectory.head.tools, ["a", "b", "c"]);
}
