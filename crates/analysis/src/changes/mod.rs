//! What an agent changed: its files, and the records that its other tools act on.

mod diff;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

pub use diff::Diff;

use crate::deeds::{Activity, Deed};
use crate::workspace::{Change, file_name, is_absolute, resolve};

/// One change to one file.
#[derive(Clone, Debug)]
pub struct FileChange<'a> {
    pub path: String,
    pub deed: &'a Deed,
    pub change: &'a Change,
    /// What the file's previous change wrote, if that was all of it.
    before: Option<&'a str>,
    /// It is no change of its own, but the file's diff as a command printed it.
    pub is_printed: bool,
}

/// How deep the root of a repository is looked for.
const MAX_ROOT_DEPTH: usize = 30;

/// A part of a path, in the order of a tree.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Folder(String),
    File,
}

/// Each file's changes in order, a folder's folders before its own files.
pub fn files(deeds: &[Deed]) -> Vec<FileChange<'_>> {
    let home = usual_directory(deeds);
    let mut files: BTreeMap<(Vec<Place>, String), Vec<FileChange>> = BTreeMap::new();
    // Only the last, which is the nearest to how the file was left.
    let mut printed = HashMap::new();
    for deed in deeds {
        for edit in deed.edits.iter().filter(|_| !deed.took_no_effect()) {
            let path = resolve(home, &edit.path);
            let places =
                folders(&path).map(|name| Place::Folder(name.to_owned())).chain([Place::File]).collect();
            let changes = files.entry((places, path.clone())).or_default();
            let before = match changes.last().map(|last| last.change) {
                Some(Change::Write(text)) => text.as_deref(),
                _ => None,
            };
            changes.push(FileChange { path, deed, change: &edit.change, before, is_printed: false });
        }
        printed.extend(deed.printed_diffs.iter().map(|diff| (diff.path.as_str(), (deed, &diff.change))));
    }
    for ((_, path), changes) in &mut files {
        // A diff names its files from the root of their repository.
        let mut endings =
            [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1).take(MAX_ROOT_DEPTH));
        if let Some(&(deed, change)) = endings.find_map(|from| printed.get(&path[from..])) {
            let at = changes.partition_point(|earlier| earlier.deed.node <= deed.node);
            changes
                .insert(at, FileChange { path: path.clone(), deed, change, before: None, is_printed: true });
        }
    }
    files.into_values().flatten().collect()
}

/// The folders that lead to a file. That of an absolute path begins with an empty one.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    let folder = path.strip_suffix(file_name(path)).and_then(|folder| folder.strip_suffix('/'));
    folder.into_iter().flat_map(|folder| folder.split('/'))
}

/// Where a relative path is taken to start: the directory that most commands which name one go to.
fn usual_directory(deeds: &[Deed]) -> Option<&str> {
    let mut visits: HashMap<&str, usize> = HashMap::new();
    for directory in
        deeds.iter().filter_map(|deed| deed.directory.as_deref()).filter(|path| is_absolute(path))
    {
        *visits.entry(directory).or_default() += 1;
    }
    let total: usize = visits.values().sum();
    visits.into_iter().find(|&(_, times)| 2 * times > total).map(|(directory, _)| directory)
}

/// The calls that change something other than files. Those that name the same thing stand together.
pub fn records(deeds: &[Deed]) -> Vec<&Deed> {
    let mut first_nodes = HashMap::new();
    let mut calls: Vec<(usize, &Deed)> = Vec::new();
    for deed in deeds.iter().filter(|deed| deed.activity == Activity::ChangesRecord) {
        let first = deed.identifier.as_ref().map(|name| *first_nodes.entry(name).or_insert(deed.node));
        calls.push((first.unwrap_or(deed.node), deed));
    }
    calls.sort_by_key(|&(first, _)| first);
    calls.into_iter().map(|(_, deed)| deed).collect()
}
