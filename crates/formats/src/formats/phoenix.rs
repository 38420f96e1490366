//! Arize Phoenix's spans: objects from its REST API, alone or in a page, or rows of its data frame.

use serde_json::Value;

use super::{Format, Reading, span_dump};
use crate::fields::{has_any, take_items};
use crate::json;

const NAME: &str = "phoenix";

pub const SPAN: Format = Format {
    name: NAME,
    recognises: is_span,
    reading: Reading::Each(|span, output| span_dump::read_spans(NAME, [span], output)),
};

pub const PAGE: Format = Format {
    name: NAME,
    recognises: |record| json::items(&record["data"]).iter().any(is_span),
    reading: Reading::Each(|mut page, output| {
        span_dump::read_spans(NAME, take_items(&mut page, &["data"]), output)
    }),
};

fn is_span(record: &Value) -> bool {
    has_any(record, &["context.span_id", "context.trace_id"])
        || has_any(&record["context"], &["span_id"]) && has_any(record, &["span_kind", "status_code"])
}
