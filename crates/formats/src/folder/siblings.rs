//! The files that a record may refer to: those of the imported folder or archive, or beside the
//! imported file. References are untrusted, and never lead outside.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use stepmark_model::Part;

use super::{Folder, parent, parse};
use crate::content;
use crate::records::MAX_RECORD_BYTES;

pub struct Siblings<'a> {
    folder: &'a Folder<'a>,
    /// The file being read.
    pub path: &'a str,
    /// The files that have become part of another's trajectory.
    used: &'a RefCell<HashSet<String>>,
    /// What one file refers to may together be as large as one record.
    bytes_left: Cell<usize>,
    refused: Cell<bool>,
}

impl<'a> Siblings<'a> {
    pub fn new(folder: &'a Folder<'a>, path: &'a str, used: &'a RefCell<HashSet<String>>) -> Self {
        Siblings { folder, path, used, bytes_left: Cell::new(MAX_RECORD_BYTES), refused: Cell::new(false) }
    }

    /// The path that `reference` stands for in the file `from`, if it stays inside.
    pub fn resolve(from: &str, reference: &str) -> Option<String> {
        if reference.starts_with(['/', '\\']) || reference.contains(':') {
            return None;
        }
        let mut parts = Vec::new();
        for part in parent(from).split('/').chain(reference.split(['/', '\\'])) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    /// The document at `path` if it is what `expected` looks for. It is then not imported on its own.
    pub fn take(&self, path: &str, expected: fn(&Value) -> bool) -> Option<Value> {
        let document = parse(&self.bytes(path)?).ok().filter(expected)?;
        self.used.borrow_mut().insert(path.to_owned());
        Some(document)
    }

    pub fn image(&self, path: &str) -> Option<Part> {
        content::image(&BASE64_STANDARD.encode(self.bytes(path)?))
    }

    /// Whether a file was left out because of the limit.
    pub fn refused(&self) -> bool {
        self.refused.get()
    }

    fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        let left = self.bytes_left.get();
        let bytes = self.folder.bytes(path, left + 1).ok()?;
        self.bytes_left.set(left.saturating_sub(bytes.len()));
        self.refused.set(self.refused.get() || bytes.len() > left);
        (bytes.len() <= left).then_some(bytes)
    }
}
