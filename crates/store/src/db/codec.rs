//! Packs what one write adds to a trajectory into a row, and unpacks it.
//!
//! Structure, content and source are compressed apart. A long text is stored once per trajectory,
//! and everywhere else stands as a reference: `MARK` followed by its hash.

use std::collections::{HashMap, HashSet};
use std::io::BufWriter;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stepmark_model::{Error, ErrorKind, Head, Result, Span, Text, phrase};

pub(crate) const CODEC: &str = "zstd-json-1";
const MARK: char = '\u{1}';
/// A shorter text costs less than its reference.
const LONG_TEXT: usize = 80;
const KEY_BYTES: usize = 12;

/// A hash that tells apart the texts, or the records, of one trajectory.
pub type Key = [u8; KEY_BYTES];

fn key_of(hash: blake3::Hash) -> Key {
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// A key that is equal for equal records.
pub fn fingerprint(record: &impl Serialize) -> Result<Key> {
    let mut hasher = blake3::Hasher::new();
    serde_json::to_writer(BufWriter::with_capacity(16 << 10, &mut hasher), record)
        .map_err(Error::internal)?;
    Ok(key_of(hasher.finalize()))
}

pub(crate) fn split_keys(joined: &[u8]) -> impl Iterator<Item = Key> {
    joined.as_chunks().0.iter().copied()
}

/// Records of one trajectory, in arrival order. Two versions of one span may both be here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub heads: Vec<Head>,
    pub spans: Vec<Span>,
    pub sources: Vec<Value>,
}

/// A packed [`Piece`].
pub struct Segment {
    pub(crate) record_keys: Vec<u8>,
    pub(crate) content_keys: Vec<u8>,
    pub(crate) structure: Vec<u8>,
    pub(crate) content: Vec<u8>,
    /// Empty when loaded without it.
    pub(crate) source: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Structure {
    heads: Vec<Head>,
    spans: Vec<Span>,
}

#[derive(Serialize, Deserialize)]
struct Sources {
    records: Vec<Value>,
    /// One per span.
    spans: Vec<Option<Value>>,
}

/// The texts that a segment adds to those already stored.
struct Pool {
    stored: HashSet<Key>,
    keys: Vec<u8>,
    texts: Vec<Text>,
}

impl Pool {
    /// A reference to stand for `text`. With `add` off, only a text that is stored anyway gets one.
    fn refer(&mut self, text: &str, add: bool) -> Option<String> {
        // A text that looks like a reference must become one, or it would be read as one.
        let looks_like_one = text.starts_with(MARK);
        if text.len() < LONG_TEXT && !looks_like_one {
            return None;
        }
        let key = key_of(blake3::hash(text.as_bytes()));
        if !self.stored.contains(&key) {
            if !add && !looks_like_one {
                return None;
            }
            self.stored.insert(key);
            self.keys.extend(key);
            self.texts.push(text.into());
        }
        Some(reference(key))
    }
}

fn reference(key: Key) -> String {
    format!("{MARK}{:x}", key.iter().fold(0u128, |number, &byte| number << 8 | u128::from(byte)))
}

impl Segment {
    /// `record_keys` are the fingerprints of what is in `piece`; `stored` is the content that earlier segments hold.
    pub fn pack(piece: Piece, record_keys: &[Key], stored: HashSet<Key>) -> Result<Segment> {
        let Piece { heads, mut spans, sources } = piece;
        let mut pool = Pool { stored, keys: Vec::new(), texts: Vec::new() };
        for span in &mut spans {
            replace_texts(span, &mut |text| pool.refer(text, true).map(Text::from));
        }
        let mut sources =
            Sources { records: sources, spans: spans.iter_mut().map(|span| span.source.take()).collect() };
        let records = sources.records.iter_mut().chain(sources.spans.iter_mut().flatten());
        replace_strings(records, &mut |text| pool.refer(text, false).map(Text::from));
        Ok(Segment {
            record_keys: record_keys.concat(),
            content_keys: pool.keys,
            structure: compress(&Structure { heads, spans })?,
            content: compress(&pool.texts)?,
            source: compress(&sources)?,
        })
    }

    /// Joins all of a trajectory's segments again.
    pub fn unpack(segments: Vec<Segment>) -> Result<Piece> {
        let mut texts: HashMap<String, Text> = HashMap::new();
        for segment in &segments {
            let content: Vec<Text> = decompress(&segment.content)?;
            texts.extend(split_keys(&segment.content_keys).map(reference).zip(content));
        }
        let mut look_up = |text: &str| text.starts_with(MARK).then(|| texts.get(text).cloned()).flatten();
        let mut piece = Piece::default();
        for segment in segments {
            let Structure { heads, mut spans } = decompress(&segment.structure)?;
            spans.iter_mut().for_each(|span| replace_texts(span, &mut look_up));
            if !segment.source.is_empty() {
                let mut sources: Sources = decompress(&segment.source)?;
                replace_strings(
                    sources.records.iter_mut().chain(sources.spans.iter_mut().flatten()),
                    &mut look_up,
                );
                spans.iter_mut().zip(sources.spans).for_each(|(span, source)| span.source = source);
                piece.sources.extend(sources.records);
            }
            piece.heads.extend(heads);
            piece.spans.extend(spans);
        }
        Ok(piece)
    }
}

fn replace_texts(span: &mut Span, replacement: &mut impl FnMut(&str) -> Option<Text>) {
    span.for_each_text(&mut |text| {
        if let Some(new) = replacement(text) {
            *text = new;
        }
    });
    replace_strings(span.attributes.values_mut(), replacement);
}

fn replace_strings<'a>(
    values: impl Iterator<Item = &'a mut Value>,
    replacement: &mut impl FnMut(&str) -> Option<Text>,
) {
    let mut waiting: Vec<&mut Value> = values.collect();
    while let Some(value) = waiting.pop() {
        match value {
            Value::String(text) => {
                if let Some(new) = replacement(text) {
                    *text = new.to_string();
                }
            }
            Value::Array(items) => waiting.extend(items),
            Value::Object(fields) => waiting.extend(fields.values_mut()),
            _ => {}
        }
    }
}

fn compress(value: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_vec(value).map_err(Error::internal)?;
    zstd::bulk::compress(&json, zstd::DEFAULT_COMPRESSION_LEVEL).map_err(Error::internal)
}

/// Not the server's fault, since trying again cannot help.
pub(crate) fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::invalid(phrase!("The stored record cannot be read: {cause}.", "无法读取已保存的记录：{cause}。"))
}

/// Running out of memory says nothing of the record. zstd tells of its own lack only in words.
fn decoding_failed(cause: std::io::Error) -> Error {
    if cause.kind() == std::io::ErrorKind::OutOfMemory || cause.to_string().starts_with("Allocation error") {
        let message =
            phrase!("There was not enough memory to read the record.", "内存不足，无法读取该记录。");
        return Error::new(ErrorKind::Internal, message).caused_by(cause);
    }
    corrupt(cause)
}

fn decompress<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let json = zstd::decode_all(bytes).map_err(decoding_failed)?;
    let mut reader = serde_json::Deserializer::from_slice(&json);
    // The readers bound nesting. Wrapping their deepest record must not make it unreadable.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(corrupt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_memory_is_not_damage() {
        assert_eq!(decoding_failed(std::io::ErrorKind::OutOfMemory.into()).kind, ErrorKind::Internal);
        assert_eq!(decompress::<Value>(b"not zstd").unwrap_err().kind, ErrorKind::Invalid);
    }
}
