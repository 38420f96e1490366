//! Opens folders and archives, layer by layer, and hands each log in them to a reader.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use serde_json::Value;
use stepmark_model::{Phrase, Problem, ProblemKind, phrase};

use super::layout::{self, Item};
use super::{Input, Source, stray};
use crate::Found;
use crate::folder::limits::{self, Budget, MAX_ARCHIVE_DEPTH};
use crate::folder::{self, Folder, Siblings, cannot_read};
use crate::formats::inspect;
use crate::output::Output;
use crate::reader::Reader;
use crate::records::starts_like_json;

/// How much of a file tells what it is.
const OPENING: u64 = 1024;
/// Containers that may hold logs but are not read, each with the place and bytes of its signature.
const UNSUPPORTED: &[(&str, usize, &[u8])] = &[
    ("tar", 257, b"ustar"),
    ("zstd", 0, b"\x28\xB5\x2F\xFD"),
    ("xz", 0, b"\xFD7zXZ"),
    ("bzip2", 4, b"1AY&SY"),
    ("7z", 0, b"7z\xBC\xAF"),
    ("RAR", 0, b"Rar!\x1A"),
    ("Parquet", 0, b"PAR1"),
];

pub fn read(input: Input, progress: &dyn Fn(u64), found: &mut dyn FnMut(Found) -> ControlFlow<()>) {
    let budget = &Budget::default();
    let mut unpacker = Unpacker { found, progress, budget, stopped: false, sent: 0 };
    let name = &input.name;
    let file = Member { name, siblings: None, depth: 0, named_by_user: true };
    let outcome = match input.source {
        Source::Path(path) if path.is_dir() => unpacker.disk_folder(&path, name),
        Source::Path(path) => unpacker.lone_file(&path, file),
        Source::File(open) => unpacker.file(open, file),
        Source::Stream(stream) => unpacker.pipe(stream, file),
    };
    unpacker.conclude(name, outcome);
    if unpacker.sent == 0 {
        let reason = phrase!(
            "It holds no trajectory. Hidden files and files that are not JSON are skipped.",
            "其中没有轨迹。隐藏文件和非 JSON 文件会被略过。"
        );
        unpacker.problem(name, reason);
    }
}

/// A file, and where it was found.
#[derive(Clone, Copy)]
struct Member<'a> {
    name: &'a str,
    siblings: Option<&'a Siblings<'a>>,
    /// The layers of packing around it.
    depth: u32,
    /// Otherwise it was come across in a folder or archive, and may be anything.
    named_by_user: bool,
}

struct Unpacker<'a> {
    found: &'a mut dyn FnMut(Found) -> ControlFlow<()>,
    progress: &'a dyn Fn(u64),
    budget: &'a Budget,
    stopped: bool,
    sent: u64,
}

impl Unpacker<'_> {
    fn lone_file(&mut self, path: &Path, member: Member) -> io::Result<()> {
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return self.pipe(file, member);
        }
        let path = path.canonicalize()?;
        let (folder, used) = (Folder::Disk(path.parent().unwrap_or(&path).to_owned()), RefCell::default());
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        self.file(file, Member { siblings: Some(&Siblings::new(&folder, &own, &used)), ..member })
    }

    fn pipe(&mut self, inner: impl Read, member: Member) -> io::Result<()> {
        let (budget, progress) = (self.budget, self.progress);
        let tell = |read| {
            budget.grow(read);
            progress(read);
        };
        self.stream(&mut Counted { inner, progress: &tell }, member)
    }

    /// A file on disk. An archive is read in place, and parts of it twice or never.
    fn file(&mut self, mut file: File, member: Member) -> io::Result<()> {
        let (untold, progress) = (Cell::new(file.metadata()?.len()), self.progress);
        self.budget.restart(untold.get());
        let tell = |read: u64| progress(untold.replace(untold.get().saturating_sub(read)).min(read));
        file.rewind()?;
        let (start, _) = opening(&mut file, OPENING);
        let zipped = is_zip(&start) && !stray::is_office(member.name);
        file.rewind()?;
        let outcome = if zipped {
            self.zip(&file, &tell, member)
        } else {
            self.stream(&mut Counted { inner: file, progress: &tell }, member)
        };
        tell(u64::MAX);
        outcome
    }

    fn stream(&mut self, input: &mut dyn Read, member: Member) -> io::Result<()> {
        let may_be_stray = member.named_by_user && stray::is_named_so(member.name);
        let (opening, failure) = opening(input, if may_be_stray { stray::SEARCHED } else { OPENING });
        let may_be_stray = may_be_stray && failure.is_none();
        let mut whole = opening.as_slice().chain(Resumed { failure, rest: input });
        let gzipped = opening.starts_with(b"\x1F\x8B");
        let unsupported = UNSUPPORTED
            .iter()
            .find(|(_, at, signature)| opening.get(*at..).is_some_and(|rest| rest.starts_with(signature)));
        let is_packed =
            gzipped || unsupported.is_some() || is_zip(&opening) && !stray::is_office(member.name);
        if may_be_stray && !is_packed && !stray::may_hold_records(member.name, &opening) {
            self.report(ProblemKind::StrayFile, member.name, stray::reason());
        } else if (gzipped || is_zip(&opening)) && member.depth >= MAX_ARCHIVE_DEPTH {
            self.problem(member.name, limits::too_deep());
        } else if gzipped {
            let mut unpacked = self.budget.charge(MultiGzDecoder::new(whole));
            self.stream(&mut unpacked, Member { depth: member.depth + 1, ..member })?;
        } else if is_zip(&opening) {
            // A zip's table of contents is at its end.
            let mut spool = tempfile::tempfile()?;
            io::copy(&mut whole, &mut spool)?;
            self.zip(&spool, &|_| (), member)?;
        } else if let Some((kind, ..)) = unsupported
            && !starts_like_json(&opening)
        {
            let reason = phrase!(
                "{kind} files are not read. Import JSON files, a folder of them, a .zip or a .gz.",
                "不支持 {kind} 文件。请导入 JSON 文件、包含它们的文件夹、.zip 或 .gz。"
            );
            self.problem(member.name, reason);
        } else if member.named_by_user || named_like_log(member.name) || starts_like_json(&opening) {
            let mut send = |found| self.send(found);
            let mut reader = Reader::new(Output::new(member.name, &mut send));
            reader.output.siblings = member.siblings;
            reader.read(whole);
            reader.finish();
        }
        Ok(())
    }

    fn zip(&mut self, file: &File, progress: &dyn Fn(u64), member: Member) -> io::Result<()> {
        let folder = match Folder::zip(file, progress, self.budget) {
            Ok(folder) => folder,
            Err(error) => {
                let reason = phrase!(
                    "The zip archive is damaged or cut short: {error}.",
                    "zip 压缩包已损坏或不完整：{error}。"
                );
                self.problem(member.name, reason);
                return Ok(());
            }
        };
        let Folder::Zip { entries, .. } = &folder else { return Ok(()) };
        let used = RefCell::default();
        for item in layout::plan(&folder, entries.keys().cloned().collect()) {
            if self.stopped || self.budget.is_spent() {
                break;
            }
            self.item(&folder, member.name, &item, &used, member.depth + 1);
        }
        Ok(())
    }

    fn disk_folder(&mut self, path: &Path, name: &str) -> io::Result<()> {
        let mut untold = folder::list(path);
        let (folder, used) = (Folder::Disk(path.canonicalize()?), RefCell::default());
        for item in layout::plan(&folder, untold.keys().cloned().collect()) {
            if self.stopped {
                return Ok(());
            }
            let told = self.item(&folder, name, &item, &used, 0);
            let paths = match &item {
                Item::File(path) => std::slice::from_ref(path),
                Item::Series(paths) | Item::Eval(_, _, paths) => paths,
            };
            let size: u64 = paths.iter().filter_map(|path| untold.remove(path)).sum();
            (self.progress)(if told { 0 } else { size });
        }
        (self.progress)(untold.values().sum());
        Ok(())
    }

    /// Reads an item of the folder called `within`. Returns whether `progress` has been told of it.
    fn item(
        &mut self,
        folder: &Folder,
        within: &str,
        item: &Item,
        used: &RefCell<HashSet<String>>,
        depth: u32,
    ) -> bool {
        let name = |path: &str| {
            format!("{}/{}", within.trim_end_matches(['/', '\\']), path.replace(char::is_control, "\u{FFFD}"))
        };
        let named =
            |paths: &[String]| paths.iter().map(|path| (name(path), path.clone())).collect::<Vec<_>>();
        match item {
            Item::File(path) if used.borrow().contains(path) => {}
            Item::File(path) => {
                let (name, siblings) = (&name(path), Siblings::new(folder, path, used));
                let member = Member { name, siblings: Some(&siblings), depth, named_by_user: false };
                if let Folder::Disk(root) = folder {
                    match folder::open_inside(root, path) {
                        Ok(file) => {
                            let outcome = self.file(file, member);
                            self.conclude(name, outcome);
                            return true;
                        }
                        Err(error) if named_like_log(path) || root.join(path).is_dir() => {
                            self.problem(name, cannot_read(error));
                        }
                        Err(_) => {}
                    }
                } else if let Err(error) = folder.open(path, |entry| self.stream(entry, member)).flatten() {
                    self.problem(name, cannot_read(error));
                }
            }
            Item::Series(paths) => self.series(folder, &named(paths)),
            Item::Eval(path, header, samples) => self.eval(folder, &name(path), header, &named(samples)),
        }
        false
    }

    fn series(&mut self, folder: &Folder, files: &[(String, String)]) {
        let mut send = |found| self.send(found);
        let mut reader = Reader::new(Output::new("", &mut send));
        for (name, path) in files {
            reader.output.next_file(name);
            if let Err(error) = folder.open(path, |file| reader.read(file)) {
                reader.output.problem(cannot_read(error));
            }
        }
        reader.finish();
    }

    fn eval(&mut self, folder: &Folder, name: &str, header: &Value, samples: &[(String, String)]) {
        let mut send = |found| self.send(found);
        let mut output = Output::new(name, &mut send);
        output.place.line = 1;
        let log = inspect::Log::open(header.clone(), samples.len(), &mut output);
        for (name, path) in samples {
            if output.stopped {
                break;
            }
            output.next_file(name);
            match folder.document(path) {
                Ok(sample) => log.read_sample(sample, &mut output),
                Err(reason) => output.problem(reason),
            }
        }
        output.finish(None);
    }

    /// Reports why a file on disk, or a stream, was not read to its end.
    fn conclude(&mut self, name: &str, outcome: io::Result<()>) {
        let spent = self.budget.is_spent();
        self.budget.restart(0);
        if let Some(reason) = spent.then(limits::too_large).or(outcome.err().map(cannot_read)) {
            self.problem(name, reason);
        }
    }

    fn problem(&mut self, name: &str, reason: Phrase) {
        self.report(ProblemKind::Unreadable, name, reason);
    }

    fn report(&mut self, kind: ProblemKind, name: &str, reason: Phrase) {
        let message = reason.at(&phrase!("{name}", "{name}"));
        let _ = self.send(Found::Problem(Problem::new(kind, message)));
    }

    fn send(&mut self, found: Found) -> ControlFlow<()> {
        // Past the limit everything looks cut short, and only the limit is worth reporting.
        let is_noise = self.budget.is_spent() && matches!(found, Found::Problem(_));
        if !self.stopped && !is_noise {
            self.sent += 1;
            self.stopped = (self.found)(found).is_break();
        }
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The first bytes, and the error that came before the last of them.
fn opening(input: &mut dyn Read, length: u64) -> (Vec<u8>, Option<io::Error>) {
    let mut bytes = Vec::new();
    let failure = input.take(length).read_to_end(&mut bytes).err();
    (bytes, failure)
}

fn is_zip(opening: &[u8]) -> bool {
    opening.starts_with(b"PK\x03\x04") || opening.starts_with(b"PK\x05\x06")
}

fn named_like_log(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let endings = [".json", ".jsonl", ".ndjson", ".traj", ".eval", ".zip"];
    endings.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

/// What follows the opening: the error that ended it, if any, or else the rest.
struct Resumed<'a> {
    failure: Option<io::Error>,
    rest: &'a mut dyn Read,
}

impl Read for Resumed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.failure.take().map_or_else(|| self.rest.read(buffer), Err)
    }
}

/// Tells `progress` of each read.
struct Counted<'a, R> {
    inner: R,
    progress: &'a dyn Fn(u64),
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&read| (self.progress)(read as u64))
    }
}
