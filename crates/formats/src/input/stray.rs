//! Files that are plainly no trace data, such as a note or a picture dropped with a run.

use stepmark_model::{Phrase, phrase};

use crate::records::starts_like_json;

/// Tables, archives and `.log` files are not here: they may hold records that were not read.
const ENDINGS: &[&str] = &[
    "bmp",
    "doc",
    "docx",
    "ds_store",
    "gif",
    "gitignore",
    "heic",
    "ico",
    "jpeg",
    "jpg",
    "license",
    "markdown",
    "md",
    "mov",
    "mp3",
    "mp4",
    "pdf",
    "png",
    "pptx",
    "py",
    "readme",
    "rst",
    "rtf",
    "sh",
    "svg",
    "txt",
    "wav",
    "webp",
];
/// How much of such a file is looked at.
pub const SEARCHED: u64 = 1 << 20;

fn ending(name: &str) -> String {
    name.rsplit(['.', '/', '\\']).next().unwrap_or(name).to_ascii_lowercase()
}

pub fn is_named_so(name: &str) -> bool {
    ENDINGS.contains(&ending(name).as_str())
}

/// Such a document is a zip, but no archive of files.
pub fn is_office(name: &str) -> bool {
    ["docx", "pptx"].contains(&ending(name).as_str())
}

/// Whether a file that is named so may hold records after all. Captured output may open with a banner,
/// while the JSON in a document is only an example.
pub fn may_hold_records(name: &str, opening: &[u8]) -> bool {
    let starts_record = |at: usize| starts_like_json(&opening[at..opening.len().min(at + 256)]);
    let mut line_starts = memchr::memchr_iter(b'\n', opening).map(|newline| newline + 1);
    let has_more = opening.len() as u64 >= SEARCHED;
    starts_record(0) || ending(name) == "txt" && (has_more || line_starts.any(starts_record))
}

pub fn reason() -> Phrase {
    phrase!("It is not trace data, and was skipped.", "这不是轨迹数据，已略过。")
}
