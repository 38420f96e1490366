//! What the API's document says of keyed enums. The model's own tests run without its `openapi` feature.

use serde_json::json;
use stepmark_analysis::report::Ruling;
use stepmark_model::{AnswerState, Keyed};
use utoipa::PartialSchema;

fn assert_lists_its_keys<T: Keyed + PartialSchema>() {
    assert_eq!(json!(T::schema())["enum"], json!(Vec::from_iter(T::ALL.iter().map(|value| value.key()))));
}

#[test]
fn a_keyed_enums_schema_lists_its_keys() {
    // One derives its schema behind `cfg_attr`, and the other outright.
    assert_lists_its_keys::<AnswerState>();
    assert_lists_its_keys::<Ruling>();
}
