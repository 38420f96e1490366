//! Finding a span that an address names.

use stepmark_model::{Error, Result};
use stepmark_service::Record;

pub fn find_node(record: &Record, span: &str) -> Result<usize> {
    record.story.nodes.iter().position(|node| node.span.id == span).ok_or_else(Error::not_found)
}
