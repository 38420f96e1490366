//! The bodies of `POST /v1/traces`, as the OTLP/HTTP specification has them.

mod protobuf;

use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use prost::Message;
use serde_json::{Value, json};
use stepmark_model::{Phrase, Trajectory, phrase};

use crate::formats::otlp::{self, Ids};
use crate::json;

/// How a body is written. A reply is written as its request was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// `application/json`
    Json,
    /// `application/x-protobuf`
    Protobuf,
}

/// What an `ExportTraceServiceRequest` held.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// A piece of each trace.
    pub trajectories: Vec<Trajectory>,
    pub rejected_spans: u64,
    /// Why spans were rejected, or else a warning for the sender.
    pub complaint: Option<Phrase>,
}

/// Reads a decompressed body. An error means that sending it again cannot help: 400.
pub fn read(body: &[u8], encoding: Encoding) -> Result<Request, Phrase> {
    let request = match encoding {
        Encoding::Json => from_json(body)?,
        Encoding::Protobuf => protobuf::to_json(body)?,
    };
    // Unknown fields must be ignored, but a body that has nothing else was probably sent to the wrong place.
    let is_foreign = otlp::resources(&request).is_null()
        && request.as_object().is_some_and(|map| !map.values().all(Value::is_null));
    let (mut trajectories, rejected) = otlp::read_request(request, Ids::Valid);
    let mut complaint = match rejected.first() {
        Some(first) => Some(phrase!(
            "A trace id must be 16 bytes and a span id 8, in hex in JSON, and not all zero. Spans rejected for that: {count}, starting with span {first} of the request.",
            "trace id 须为 16 字节，span id 须为 8 字节（JSON 中用十六进制），且不能全为零。有 {count} 个 span 因此被拒绝，最早的是请求中的第 {first} 个。",
            count = rejected.len()
        )),
        None => is_foreign.then(|| {
            phrase!(
                "The request has no `resourceSpans`, so nothing was stored.",
                "请求中没有 `resourceSpans`，因此未保存任何内容。"
            )
        }),
    };
    let mut rejected_spans = rejected.len() as u64;
    trajectories.retain(|piece| {
        let Some(reason) = crate::lengths::too_long(piece) else { return true };
        rejected_spans += piece.spans.iter().filter(|span| span.is_record()).count() as u64;
        let Phrase { en, zh } = reason.at(&phrase!("Trace {id}", "trace {id}", id = &piece.source_id));
        let all = complaint.get_or_insert_default();
        all.en.extend([if all.en.is_empty() { "" } else { " " }, &en]);
        all.zh.push_str(&zh);
        false
    });
    Ok(Request { trajectories, rejected_spans, complaint })
}

fn from_json(body: &[u8]) -> Result<Value, Phrase> {
    let body = body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(body);
    let request = if body.trim_ascii().is_empty() { json!({}) } else { json::parse_record(body, 1)? };
    otlp::is_well_formed(&request).then_some(request).ok_or_else(|| {
        phrase!(
            "The body is not an OTLP trace request, which looks like {shape}.",
            "请求体不是 OTLP trace 请求，其形式应为 {shape}。",
            shape = r#"{"resourceSpans": [{"scopeSpans": [{"spans": […]}]}]}"#
        )
    })
}

/// An `ExportTraceServiceResponse`. With nothing rejected and no message, `partial_success` is left unset.
pub fn success(encoding: Encoding, rejected_spans: u64, message: &str) -> Vec<u8> {
    let partial_success = (rejected_spans > 0 || !message.is_empty()).then(|| ExportTracePartialSuccess {
        rejected_spans: rejected_spans.try_into().unwrap_or(i64::MAX),
        error_message: message.into(),
    });
    match (encoding, partial_success) {
        (Encoding::Protobuf, partial_success) => {
            ExportTraceServiceResponse { partial_success }.encode_to_vec()
        }
        (Encoding::Json, None) => b"{}".into(),
        (Encoding::Json, Some(partial)) => {
            let partial =
                json!({"rejectedSpans": partial.rejected_spans.to_string(), "errorMessage": message});
            json!({"partialSuccess": partial}).to_string().into()
        }
    }
}

/// `google.rpc.Status`, less `code` and `details`, which OTLP lets a server leave out.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

/// The body of any 4xx or 5xx reply.
pub fn failure(encoding: Encoding, message: &str) -> Vec<u8> {
    match encoding {
        Encoding::Protobuf => Status { message: message.into() }.encode_to_vec(),
        Encoding::Json => json!({"message": message}).to_string().into(),
    }
}
