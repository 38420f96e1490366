//! Says in a line what happens in a chapter.

use std::collections::HashSet;
use std::ops::Range;

use stepmark_model::{Lang, Node, Phrase, SpanKind, Story, opening, phrase, plain_text};

use super::Chapter;
use super::cuts::Thread;
use crate::deeds::{Activity, Deed, Status, one_line};
use crate::workspace::{Change, file_name};

/// How many things are named after each verb, and in how many characters each.
const NAMED: usize = 3;
const NAME_LENGTH: usize = 40;

/// A build or test that fails in a chapter.
#[derive(Clone, Debug, PartialEq)]
pub struct FailedCheck {
    pub command: String,
    pub times: usize,
    /// Whether its last run in the chapter showed no error.
    pub is_mended: bool,
}

/// In the order that they are said.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verb {
    Changed,
    Edited,
    Wrote,
    Copied,
    Deleted,
    Ran,
    Read,
    LookedUp,
    Used,
}

impl Verb {
    fn with(self, things: &str) -> Phrase {
        match self {
            Verb::Changed | Verb::Used => phrase!("Called {things}", "调用 {things}"),
            Verb::Edited => phrase!("Edited {things}", "编辑 {things}"),
            Verb::Wrote => phrase!("Wrote {things}", "写入 {things}"),
            Verb::Copied => phrase!("Copied {things}", "复制 {things}"),
            Verb::Deleted => phrase!("Deleted {things}", "删除 {things}"),
            Verb::Ran => phrase!("Ran {things}", "运行 {things}"),
            Verb::Read => phrase!("Read {things}", "读取 {things}"),
            Verb::LookedUp => phrase!("Lookups: {things}", "查询 {things}"),
        }
    }
}

pub fn describe(story: &Story, deeds: &[Deed], threads: &[Thread], range: Range<usize>) -> Chapter {
    let nodes = &story.nodes[range.clone()];
    let deeds = &deeds[deeds.partition_point(|deed| deed.node < range.start)..];
    let deeds = &deeds[..deeds.partition_point(|deed| deed.node < range.end)];
    let opener = range.clone().find(|&at| story.nodes[at].opens_step).unwrap_or(range.start);
    let last = nodes.iter().rfind(|node| node.opens_step).unwrap_or(&story.nodes[opener]);
    let said = |node: &Node| {
        Some(one_line(&plain_text(&node.span.body)).replace("**", "")).filter(|text| !text.is_empty())
    };

    let starter = deeds.iter().find(|deed| Some(deed.node) == threads[opener].call);
    let asked = || nodes.iter().filter(|node| node.span.kind == SpanKind::User).find_map(said);
    let request = match starter {
        Some(deed) if !deed.subject.is_empty() => Some((SpanKind::Agent, deed.subject.clone())),
        Some(_) => asked().map(|text| (SpanKind::Agent, text)),
        None => asked().map(|text| (SpanKind::User, text)),
    };
    let own: Vec<&Deed> = deeds.iter().filter(|deed| Some(deed.node) != threads[opener].call).collect();
    let ends_in_words =
        last.span.kind != SpanKind::User && own.iter().all(|deed| story.nodes[deed.node].step != last.step);
    let failed = own.iter().filter(|deed| deed.status.is_failure() && !finds_nothing(deed));
    Chapter {
        opener,
        steps: [&story.nodes[opener], last].map(|node| node.step.unwrap_or_default()),
        depth: threads[opener].depth,
        request,
        summary: summary(story, &own),
        reply: if ends_in_words { said(last) } else { None },
        failed_checks: failed_checks(&own),
        errors: failed.filter(|deed| deed.check.is_none()).count(),
        nodes: range,
    }
}

/// These programs give the status 1 for a plain answer.
fn finds_nothing(deed: &Deed) -> bool {
    deed.activity == Activity::Looks
        && deed.status == Status::Exited(1)
        && matches!(deed.lookup.as_deref(), Some("grep" | "egrep" | "rg" | "diff" | "which"))
}

fn doings(story: &Story, deed: &Deed) -> Vec<(Verb, String)> {
    let tool = &story.nodes[deed.node].span.name;
    let call = |verb| vec![(verb, format!("{tool} {}", deed.subject))];
    let edits = deed.edits.iter().map(|edit| {
        let verb = match &edit.change {
            Change::From(from) => {
                return (Verb::Copied, format!("{} → {}", file_name(from), file_name(&edit.path)));
            }
            Change::Write(_) => Verb::Wrote,
            Change::Delete => Verb::Deleted,
            _ => Verb::Edited,
        };
        (verb, file_name(&edit.path).to_owned())
    });
    match (deed.activity, &deed.check) {
        (Activity::Edits | Activity::ChangesRecord, _) if deed.took_no_effect() => Vec::new(),
        (Activity::ChangesRecord, _) => call(Verb::Changed),
        (Activity::Edits, _) if !deed.edits.is_empty() => edits.collect(),
        // It has a mark of its own.
        (_, Some(_)) if deed.status.is_failure() => Vec::new(),
        (_, Some(check)) => vec![(Verb::Ran, check.clone())],
        (Activity::Runs, _) => vec![(Verb::Ran, deed.programs.first().unwrap_or(tool).clone())],
        (Activity::Looks, _) if !deed.reads.is_empty() => {
            deed.reads.iter().map(|path| (Verb::Read, file_name(path).to_owned())).collect()
        }
        (Activity::Looks, _) => vec![(Verb::LookedUp, deed.lookup.as_ref().unwrap_or(tool).clone())],
        (Activity::Organises, _) => Vec::new(),
        (Activity::Uses | Activity::Edits, _) => vec![(Verb::Used, tool.clone())],
    }
}

fn summary(story: &Story, deeds: &[&Deed]) -> Phrase {
    let mut all: Vec<(Verb, String)> = deeds.iter().flat_map(|deed| doings(story, deed)).collect();
    if all.is_empty() {
        all.extend(deeds.iter().map(|deed| (Verb::Used, story.nodes[deed.node].span.name.clone())));
    }
    all.sort_by_key(|(verb, _)| *verb);
    let clauses: Vec<Phrase> =
        all.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0.with(&listed(same))).collect();
    Phrase::in_each(|lang: Lang| {
        clauses.iter().map(|clause| clause.get(lang)).collect::<Vec<_>>().join(" · ")
    })
}

/// Such as `a.py ×2, b.py, c.py +4`.
fn listed(things: &[(Verb, String)]) -> String {
    let mut seen = HashSet::new();
    let distinct: Vec<&String> =
        things.iter().map(|(_, name)| name).filter(|&name| seen.insert(name)).collect();
    let named = distinct.iter().take(NAMED).map(|&name| {
        let shown = opening(&one_line(name), NAME_LENGTH);
        match things.iter().filter(|(_, other)| other == name).count() {
            1 => shown,
            times => format!("{shown} ×{times}"),
        }
    });
    let named = named.collect::<Vec<_>>().join(", ");
    if distinct.len() > NAMED { format!("{named} +{}", distinct.len() - NAMED) } else { named }
}

fn failed_checks(deeds: &[&Deed]) -> Vec<FailedCheck> {
    let mut failed: Vec<FailedCheck> = Vec::new();
    for (command, status) in deeds.iter().filter_map(|deed| Some((deed.check.as_ref()?, deed.status))) {
        match failed.iter_mut().find(|known| known.command == *command) {
            Some(known) => {
                known.times += usize::from(status.is_failure());
                known.is_mended = matches!(status, Status::Exited(0) | Status::Returned);
            }
            None if status.is_failure() => {
                failed.push(FailedCheck { command: command.clone(), times: 1, is_mended: false });
            }
            None => {}
        }
    }
    failed
}
