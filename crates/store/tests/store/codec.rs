use std::collections::HashSet;

use serde_json::{Value, json};
use stepmark_model::{Head, Message, Part, Span};
use stepmark_store::{Piece, Segment, fingerprint};

/// A piece with `text` in every kind of place that holds one.
fn piece(text: &str) -> Piece {
    let parts = || vec![Part::Text(text.into())];
    let span = Span {
        id: text.to_owned(),
        body: parts(),
        input: parts(),
        error: Some(text.into()),
        prompt: vec![Message { body: parts(), reasoning: parts(), ..Message::default() }],
        attributes: [(text.to_owned(), json!([{"nested": text}]))].into_iter().collect(),
        source: Some(json!({"same": text, "only_here": format!("{text}!")})),
        ..Span::default()
    };
    let head = Head { instruction: Some(text.to_owned()), reward: Some(0.1), ..Head::default() };
    Piece { heads: vec![head], spans: vec![Span::default(), span], sources: vec![json!([text])] }
}

fn round_trip(piece: &Piece) -> Piece {
    Segment::unpack(vec![Segment::pack(piece.clone(), &[], HashSet::new()).unwrap()]).unwrap()
}

#[test]
fn every_text_reads_back_as_it_was() {
    let long = "退款 refund ".repeat(40);
    // What the codec writes in place of `long`.
    let reference = format!("\u{1}{}", blake3::hash(long.as_bytes()).to_hex()[..24].trim_start_matches('0'));
    for text in ["", "short", "a\0b", "\u{1}", &long, &reference] {
        let mut both = piece(text);
        both.spans.extend(piece(&long).spans);
        assert_eq!(round_trip(&both), both);
    }
}

#[test]
fn long_numbers_and_deep_nesting_read_back() {
    let number: Value = serde_json::from_str("123456789012345678901234567890.10").unwrap();
    let deep = (0..127).fold(number, |inner, _| Value::Array(vec![inner]));
    let piece = Piece { sources: vec![deep], ..Piece::default() };
    assert_eq!(round_trip(&piece), piece);
}

#[test]
fn only_equal_records_share_a_fingerprint() {
    let key = |text| fingerprint(&piece(text).spans).unwrap();
    assert_eq!(key("one"), key("one"));
    assert_ne!(key("one"), key("two"));
}
