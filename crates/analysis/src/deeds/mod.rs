//! What each of the agent's calls did, in the terms that a reader asks about. The outline, the chapters, the
//! changes and the alignment are all made from these.

mod gist;
mod status;

use std::collections::HashMap;
use std::sync::LazyLock;

use stepmark_model::{Screening, Span, SpanKind, Story};

pub use gist::one_line;
pub use status::Status;

use crate::patterns::{Pattern, pattern};
use crate::screening::effects::Effect;
use crate::screening::record::{Call, Record};
use crate::screening::tools::TeamTools;
use crate::workspace::{FileEdit, Scripts, Work, edits_of_code, edits_of_patch, has_extension};

/// In rising order of what it says about a step that does several things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Plans, ends its turn, or only gets ready.
    Organises,
    Looks,
    /// Calls a tool of which nothing is known.
    Uses,
    Runs,
    Edits,
    /// Changes something other than files.
    ChangesRecord,
}

#[derive(Debug)]
pub struct Deed {
    pub node: usize,
    pub activity: Activity,
    /// Its file, its command or its key argument, on one line.
    pub subject: String,
    /// The argument that names what it acts on, such as `order_id 17`.
    pub identifier: Option<String>,
    /// What a shell or an interpreter is given.
    pub command: Option<String>,
    /// The programs of that which may change files that it does not name, each with its first operand.
    pub programs: Vec<String>,
    /// The first program of that which looks at something.
    pub lookup: Option<String>,
    pub directory: Option<String>,
    pub reads: Vec<String>,
    pub edits: Vec<FileEdit>,
    /// Whether it may have changed files that are not among `edits`.
    pub may_change_more: bool,
    /// The diffs of the working copy that its command printed.
    pub printed_diffs: Vec<FileEdit>,
    /// The build or test that it runs.
    pub check: Option<String>,
    pub status: Status,
}

impl Deed {
    /// A tool that fails has changed nothing. A script may fail after it has done its writing.
    pub fn took_no_effect(&self) -> bool {
        self.status.is_failure() && self.command.is_none()
    }
}

/// In the order of the story's nodes.
pub fn of(story: &Story) -> Vec<Deed> {
    // A suite's own lists of tools are left out, since the suite may be hidden from the reader.
    let Ok(tools) = TeamTools::new(&Screening::default()) else { return Vec::new() };
    let mut scripts = Scripts::default();
    let results = story.nodes.iter().filter(|node| node.span.kind == SpanKind::Result);
    let results: HashMap<usize, &Span> =
        results.filter_map(|node| Some((node.parent?, &node.span))).collect();
    let calls = Record::of(story, &tools).calls;
    calls.iter().map(|call| deed(call, results.get(&call.node).copied(), &mut scripts)).collect()
}

fn deed(call: &Call, result: Option<&Span>, scripts: &mut Scripts) -> Deed {
    let (mut work, command) = (call.work().clone(), call.shell_command());
    let check = call.build_or_test();
    let runs_code = command.is_none() && activity(call, &work) == Activity::Runs;
    let by_scripts = scripts.follow(&work);
    work.edits.extend(by_scripts);
    if runs_code {
        work.edits = edits_of_code(&call.command);
    }
    let activity = activity(call, &work);
    let status = Status::of(call, result, check.is_some());
    let names_no_file = activity == Activity::Edits && work.edits.is_empty();
    Deed {
        node: call.node,
        activity,
        subject: gist::subject(call, &work),
        identifier: gist::identifier(call),
        command: command.or(runs_code.then_some(&call.command)).map(str::to_owned),
        programs: work.opaque.iter().map(gist::program).collect(),
        may_change_more: !work.opaque.is_empty() || runs_code || names_no_file,
        printed_diffs: printed_diffs(call),
        check: check.map(|check| gist::first_command(&check)),
        status,
        lookup: work.lookups.into_iter().next(),
        directory: work.directory,
        // A search names a folder in the same way.
        reads: work.reads.into_iter().filter(|path| has_extension(path)).collect(),
        edits: work.edits,
    }
}

fn activity(call: &Call, work: &Work) -> Activity {
    static SQL_READ: Pattern = LazyLock::new(|| pattern(r"(?i)^\s*(?:select|show|desc(?:ribe)?|explain)\s"));
    static SQL_WRITE: Pattern = LazyLock::new(|| {
        pattern(
            r"(?i)^\s*(?:insert\s+into|update\s+\S+\s+set|delete\s+from|(?:create|alter|drop|truncate)\s+table)\s",
        )
    });
    match call.effect {
        _ if !work.edits.is_empty() => Activity::Edits,
        _ if SQL_WRITE.is_match(&call.command) => Activity::ChangesRecord,
        _ if SQL_READ.is_match(&call.command) => Activity::Looks,
        Effect::Reads if call.shell_command().is_none() => Activity::Looks,
        _ if !work.opaque.is_empty() => Activity::Runs,
        _ if !work.lookups.is_empty() || !work.reads.is_empty() => Activity::Looks,
        _ if call.shell_command().is_some() => Activity::Organises,
        Effect::Edits => Activity::Edits,
        Effect::Changes | Effect::Irreversible => Activity::ChangesRecord,
        Effect::Plans | Effect::Finishes => Activity::Organises,
        Effect::Unknown
            if !call.command.is_empty()
                && call.arguments.leaves().all(|(key, _)| !matches!(key, "" | "query")) =>
        {
            Activity::Runs
        }
        _ => Activity::Uses,
    }
}

fn printed_diffs(call: &Call) -> Vec<FileEdit> {
    static HISTORY: Pattern = LazyLock::new(|| pattern(r"\bgit +(?:--?\S+ +)*(?:log|show)\b"));
    let result = call.result.as_deref().filter(|result| result.contains("diff --git "));
    result.filter(|_| !HISTORY.is_match(&call.command)).map(edits_of_patch).unwrap_or_default()
}
