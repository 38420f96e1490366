//! Makes the outline of a record.

use std::ops::Range;

use stepmark_analysis::chapters::Chapter;
use stepmark_analysis::deeds::one_line;
use stepmark_model::{Lang, SpanKind, opening};
use stepmark_service::Record;

use super::{Heading, Outline, Row, chunks};

/// A trajectory with so many steps opens folded to its chapters.
const LONG: usize = 50;
const LABEL_LENGTH: usize = 60;

pub fn of(record: &Record, lang: Lang) -> Outline {
    let speakers = record.story.speakers();
    let nodes = &record.story.nodes;
    let mut rows: Vec<Row> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let span = &node.span;
        rows.push(Row {
            id: span.id.clone(),
            kind: span.kind,
            label: opening(&label(record, index), LABEL_LENGTH),
            depth: node.depth,
            step: node.step,
            opens_step: node.opens_step,
            folded: node.folded,
            joins_reply: false,
            failed: span.failed
                || record.overview().deed_at(index).is_some_and(|deed| deed.status.is_failure()),
            undone: span.undone,
            duration_ms: span.duration.map(|nanoseconds| nanoseconds / 1_000_000),
            speaker: node.step.and_then(|step| *speakers.get(step as usize - 1)?).map(str::to_owned),
        });
    }
    name_silent_replies(record, &mut rows);
    let chapters = record.overview().chapters.iter().map(|chapter| heading(chapter, lang)).collect();
    Outline { revision: record.about.revision, is_live: record.about.is_live, rows, chapters }
}

fn label(record: &Record, index: usize) -> String {
    let span = &record.story.nodes[index].span;
    match span.kind {
        SpanKind::Model | SpanKind::User | SpanKind::Thought | SpanKind::Result | SpanKind::System => {
            one_line(span.body.iter().find_map(|part| part.text()).unwrap_or_default())
        }
        _ => {
            let name = one_line(&span.name);
            match record.overview().deed_at(index) {
                // Some tools are named after their command's first word.
                Some(deed) if deed.subject.split(' ').next() == Some(&name) => deed.subject.clone(),
                Some(deed) => format!("{name} {}", deed.subject),
                None => name,
            }
        }
    }
}

/// A reply that only calls goes by its calls. If one call is all that is in it, the two share a line.
fn name_silent_replies(record: &Record, rows: &mut [Row]) {
    let mut children = vec![Vec::new(); rows.len()];
    for (index, node) in record.story.nodes.iter().enumerate().filter(|(_, node)| !node.folded) {
        if let Some(reply) =
            node.parent.filter(|&at| rows[at].kind == SpanKind::Model && rows[at].label.is_empty())
        {
            children[reply].push(index);
        }
    }
    for (reply, children) in children.iter().enumerate().filter(|(_, children)| !children.is_empty()) {
        if children[..] == [reply + 1] && rows[reply + 1].kind == SpanKind::Tool {
            rows[reply + 1].joins_reply = true;
        } else {
            let calls = children.iter().map(|&child| &rows[child]).filter(|row| row.kind == SpanKind::Tool);
            let labels: Vec<&str> = calls.map(|call| call.label.as_str()).collect();
            rows[reply].label = opening(&labels.join(", "), LABEL_LENGTH);
        }
    }
}

fn heading(chapter: &Chapter, lang: Lang) -> Heading {
    let (kind, label) = match (&chapter.request, &chapter.reply) {
        (Some((kind, request)), _) => (*kind, request.as_str()),
        (None, Some(reply)) if chapter.summary.is_blank() => (SpanKind::Model, reply.as_str()),
        (None, _) => (SpanKind::Tool, chapter.summary.get(lang)),
    };
    Heading {
        start: chapter.nodes.start,
        opener: chapter.opener,
        kind,
        label: opening(label, LABEL_LENGTH),
        summary: opening(chapter.summary.get(lang), LABEL_LENGTH),
        failed: chapter.errors > 0 || !chapter.failed_checks.is_empty(),
    }
}

/// The nodes of each chunk of the transcript.
pub fn chunks_of(record: &Record) -> Vec<Range<usize>> {
    chunks(record.overview().chapters.iter().map(|chapter| chapter.nodes.start), record.story.nodes.len())
}

/// The chapters that are folded when the page opens. `selected` is the node that its link names.
pub fn shut_at_first(record: &Record, selected: Option<usize>) -> Vec<usize> {
    if record.story.steps().count() < LONG {
        return Vec::new();
    }
    let chapters = record.overview().chapters.iter().enumerate();
    let others = chapters.filter(|(_, chapter)| selected.is_none_or(|node| !chapter.nodes.contains(&node)));
    others.map(|(number, _)| number).collect()
}
