//! Langfuse: a trace with its observations, from the download or the API, or exported observations alone.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use stepmark_model::{Head, Score, Trajectory, Usage, phrase};

use super::{Format, Reading};
use crate::fields::{Fields, field, first_field, has_any, take_items};
use crate::output::Output;
use crate::trace::{self, Observed, RawSpan, Traces};
use crate::{content, json};

pub const RECORD: Format = Format {
    name: "langfuse",
    recognises: |record| is_record(record) || json::items(&record["data"]).iter().any(is_record),
    reading: Reading::Each(read),
};

fn is_record(record: &Value) -> bool {
    is_trace(record) || is_observation(record)
}

fn is_trace(record: &Value) -> bool {
    let trace = record.get("trace").unwrap_or(record);
    let observations = record.get("observations").unwrap_or(&trace["observations"]);
    let is_its_own = || has_any(trace, &["project_id", "html_path"]);
    trace["id"].is_string()
        && observations.as_array().is_some_and(|listed| listed.iter().any(is_observation) || is_its_own())
}

fn is_observation(record: &Value) -> bool {
    record["type"].as_str().is_some_and(|kind| kind.bytes().all(|byte| byte.is_ascii_uppercase()))
        && ["id", "trace_id", "start_time"].iter().all(|name| has_any(record, &[name]))
}

fn read(mut record: Value, output: &mut Output) {
    let records = if is_record(&record) { vec![record] } else { take_items(&mut record, &["data"]) };
    for record in records {
        let pieces = if is_trace(&record) {
            read_trace(record, output)
        } else {
            read_observations(None, vec![record], output)
        };
        for piece in pieces {
            output.trajectory(piece);
        }
    }
}

fn read_trace(mut record: Value, output: &mut Output) -> Vec<Trajectory> {
    let mut observations = take_items(&mut record, &["observations"]);
    if let Some(trace) = record.get_mut("trace") {
        // The download lists them again under the trace, with less of their content.
        let listed: HashSet<_> =
            observations.iter().map(|observation| json::label(&observation["id"])).collect();
        let again = take_items(trace, &["observations"]).into_iter();
        observations.extend(again.filter(|observation| !listed.contains(&json::label(&observation["id"]))));
    }
    let trace = record.get("trace").unwrap_or(&record);
    // The list of traces gives only the ids of observations. The trace itself is then all there is to read.
    observations.retain(|observation| !observation.is_string());
    if observations.is_empty() {
        observations.push(
            json!({"id": trace["id"], "type": "SPAN", "name": trace["name"], "startTime": trace["timestamp"],
            "input": trace["input"], "output": trace["output"]}),
        );
    }
    let mut fields = Fields::of(trace);
    let id = fields.label(&["id"]);
    let mut head = Head {
        conversation: fields.label(&["session_id"]),
        instruction: trace::request_text(&unquoted(fields.value(&["input"]))),
        final_answer: trace::answer_text(&unquoted(fields.value(&["output"]))),
        metadata: metadata(fields.value(&["metadata"])),
        ..Head::default()
    };
    let beside = record.get("trace").map_or(&Value::Null, |_| &record["scores"]);
    let scores = Some(fields.value(&["scores"])).filter(|own| !json::items(own).is_empty()).unwrap_or(beside);
    for score in json::items(scores).iter().filter(|score| score.is_object()) {
        match score["source"].as_str() {
            Some("EVAL" | "ANNOTATION") => head.scores.push(grade(score)),
            _ => trace::add_grade(&mut head, grade(score)),
        }
    }
    head.metadata.extend(fields.rest());

    let mut pieces = read_observations(id, observations, output);
    for piece in &mut pieces {
        let of_spans = std::mem::replace(&mut piece.head, head.clone());
        piece.head.fill_from(&of_spans);
        trace::describe(piece, &head.metadata);
        piece.source = Some(record.clone());
    }
    pieces
}

fn grade(score: &Value) -> Score {
    let (value, label) = (&score["value"], json::label(field(score, "string_value")));
    // A category's number only says which one it is.
    let number = if field(score, "data_type") == "CATEGORICAL" { None } else { json::score(value) };
    Score {
        name: json::label(&score["name"]).unwrap_or_default(),
        value: label.or_else(|| content::text(value)).unwrap_or_default(),
        number,
        explanation: content::text(&score["comment"]),
        span: json::label(field(score, "observation_id")),
        checks: Vec::new(),
    }
}

fn read_observations(
    trace: Option<String>,
    observations: Vec<Value>,
    output: &mut Output,
) -> Vec<Trajectory> {
    let mut traces = Traces::new(RECORD.name);
    for observation in observations {
        let trace = trace.clone().or_else(|| json::label(field(&observation, "trace_id")));
        let Some((trace, id)) = trace.zip(json::label(&observation["id"])) else {
            output.problem(phrase!(
                "An observation has no `id` or no `traceId`, and was left out.",
                "有一条 observation 缺少 `id` 或 `traceId`，已略过。"
            ));
            continue;
        };
        let raw = raw_span(&trace, id, &observation, output);
        traces.add(trace, &Map::new(), RawSpan { source: observation, ..raw });
    }
    traces.into_pieces()
}

fn raw_span(trace: &str, id: String, observation: &Value, output: &mut Output) -> RawSpan {
    let mut fields = Fields::of(observation);
    fields.skip(&["id", "trace_id"]);
    // These repeat its times and usage, and change as it ends. The source record has them.
    fields.skip(&["updated_at", "latency", "usage", "input_usage", "output_usage", "total_usage"]);
    fields.skip(&[
        "prompt_tokens",
        "completion_tokens",
        "total_tokens",
        "input_cost",
        "output_cost",
        "total_cost",
    ]);
    let is_the_trace = |parent: &String| parent.strip_prefix("t-") == Some(trace);
    let parent = fields.label(&["parent_observation_id"]).filter(|parent| !is_the_trace(parent));
    let name = fields.label(&["name"]).unwrap_or_default();
    let (input, returned) = (unquoted(fields.value(&["input"])), unquoted(fields.value(&["output"])));
    // Before there were types, LangChain's tools were plain spans that return a message in their own name.
    let is_tool = || returned["name"] == *name && has_any(&returned, &["tool_call_id"]);
    let kind = match fields.take(&["type"], Value::as_str) {
        Some("GENERATION") => Some("LLM"),
        Some("SPAN") if is_tool() => Some("TOOL"),
        Some("SPAN" | "CHAIN") if parent.is_none() => Some("AGENT"),
        Some("SPAN" | "EVENT") => None,
        other => other,
    };
    let mut attributes = metadata(fields.value(&["metadata"]));
    let model = fields.label(&["model", "provided_model_name"]);
    Observed { kind, input: &input, output: &returned, model, usage: usage(observation) }
        .add_to(&mut attributes);
    let (start, end) = (fields.moment("start_time"), fields.moment("end_time"));
    let level =
        fields.take(&["level"], |level| level.as_str().filter(|level| ["DEFAULT", "ERROR"].contains(level)));
    let failed = level == Some("ERROR");
    let status_message = if failed { fields.label(&["status_message"]) } else { None };
    for (key, value) in fields.rest().into_iter().filter(|(_, value)| *value != json!({})) {
        attributes.entry(key).or_insert(value);
    }
    output.problems(fields.complaints);
    RawSpan { id, parent, name, start, end, failed, status_message, attributes, ..RawSpan::default() }
}

/// A value that may have been written as JSON text, once or twice, even if it is itself text.
fn unquoted(value: &Value) -> Value {
    let text = value.as_str().and_then(|text| serde_json::from_str::<String>(text).ok());
    json::decoded(text.map_or_else(|| value.clone(), Value::from))
}

/// The metadata, with the attributes of what arrived as an OpenTelemetry span brought to the top.
fn metadata(metadata: &Value) -> Map<String, Value> {
    let mut metadata = match unquoted(metadata) {
        Value::Object(map) => map,
        Value::Null => Map::new(),
        other => Map::from_iter([("metadata".into(), other)]),
    };
    if let Some(Value::Object(attributes)) = metadata.get("attributes").cloned().map(json::decoded) {
        metadata.shift_remove("attributes");
        metadata.extend(attributes);
    }
    metadata
}

/// Langfuse splits tokens into kinds that add up, such as `input` and `input_cache_read`. Its older
/// fields are 0 when it knows nothing.
fn usage(observation: &Value) -> Usage {
    let details = json::decoded(field(observation, "usage_details").clone());
    let count = |side: &str, older: &[&str]| {
        let kinds = details.as_object().into_iter().flatten().filter(|(kind, _)| kind.contains(side));
        let sum = kinds.filter_map(|(_, count)| json::integer(count)).reduce(i64::saturating_add);
        let older = [&observation["usage"][side], first_field(observation, older)];
        sum.or_else(|| older.into_iter().filter_map(json::integer).find(|&count| count > 0))
    };
    let costs = json::decoded(field(observation, "cost_details").clone());
    let older_cost = json::number(first_field(observation, &["total_cost", "calculated_total_cost"]));
    Usage {
        input_tokens: count("input", &["input_usage", "prompt_tokens"]),
        output_tokens: count("output", &["output_usage", "completion_tokens"]),
        total_tokens: count("total", &["total_usage", "total_tokens"]),
        cost_usd: json::number(&costs["total"]).or(older_cost.filter(|&cost| cost > 0.0)),
    }
}
