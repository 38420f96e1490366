//! The small description of a trajectory's tree that the island works from. Bodies are not in it.

#[cfg(feature = "ssr")]
mod making;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use stepmark_model::{Plane, SpanKind};

#[cfg(feature = "ssr")]
pub use self::making::{chunks_of, of, shut_at_first};

/// A transcript without chapters loads this many nodes at a time.
pub const CHUNK: usize = 120;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// Changes when the trajectory does.
    pub revision: i64,
    /// Whether more may arrive.
    pub is_live: bool,
    pub rows: Vec<Row>,
    /// A short trajectory has none.
    pub chapters: Vec<Heading>,
}

/// A chapter, as the outline shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    /// Its first row.
    pub start: usize,
    /// The row that opens its first step.
    pub opener: usize,
    pub kind: SpanKind,
    pub label: String,
    /// What its calls do. It stands in for the label while the request is in view below it.
    pub summary: String,
    pub failed: bool,
}

/// The rows of each piece that the transcript loads. Where there are chapters, each is one.
pub fn chunks(chapter_starts: impl Iterator<Item = usize>, rows: usize) -> Vec<Range<usize>> {
    let mut starts: Vec<usize> = chapter_starts.collect();
    if starts.is_empty() {
        starts.extend((0..rows).step_by(CHUNK));
    }
    starts.push(rows);
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// One node of the story. It is known by its index. The keys are short since there may be 100,000.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    #[serde(rename = "i")]
    pub id: String,
    #[serde(rename = "k")]
    pub kind: SpanKind,
    #[serde(rename = "l")]
    pub label: String,
    #[serde(rename = "d")]
    pub depth: u32,
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    #[serde(rename = "o", skip_serializing_if = "std::ops::Not::not")]
    pub opens_step: bool,
    #[serde(rename = "p", skip_serializing_if = "std::ops::Not::not")]
    pub folded: bool,
    /// The only call of a reply that says nothing. The line of that reply, which is the row before, shows it.
    #[serde(rename = "j", skip_serializing_if = "std::ops::Not::not")]
    pub joins_reply: bool,
    #[serde(rename = "e", skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    #[serde(rename = "u", skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    #[serde(rename = "t", skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
    /// Of its step, where several agents are at work.
    #[serde(rename = "a", skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
}

/// What the reader has chosen not to see.
#[derive(Clone, Default, PartialEq)]
pub struct Folds {
    pub collapsed: HashSet<usize>,
    pub hidden_planes: HashSet<Plane>,
    pub show_plumbing: bool,
    /// Only this speaker's steps show.
    pub speaker: Option<String>,
}

/// A row that shows in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub index: usize,
    /// Counting only ancestors that show.
    pub depth: usize,
    pub has_children: bool,
}

/// The rows that show, in one pass.
pub fn lines(rows: &[Row], folds: &Folds) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    // The depth in the story, and the place in `lines`, of each ancestor that shows.
    let mut ancestors: Vec<(u32, usize)> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        while ancestors.last().is_some_and(|&(depth, _)| depth >= row.depth) {
            ancestors.pop();
        }
        if row.joins_reply
            || (row.folded && !folds.show_plumbing)
            || (folds.hidden_planes.contains(&row.kind.plane()) && !row.opens_step)
            || (folds.speaker.is_some() && folds.speaker != row.speaker)
        {
            continue;
        }
        if let Some(&(_, parent)) = ancestors.last() {
            lines[parent].has_children = true;
            if folds.collapsed.contains(&lines[parent].index) {
                continue;
            }
        }
        lines.push(Line { index, depth: ancestors.len(), has_children: false });
        ancestors.push((row.depth, lines.len() - 1));
    }
    lines
}

/// What the outline lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Chapter { number: usize, start: usize },
    Line(Line),
}

impl Entry {
    pub fn first_row(self) -> usize {
        match self {
            Entry::Chapter { start, .. } => start,
            Entry::Line(line) => line.index,
        }
    }
}

/// Each chapter, and after it its lines unless it is among `shut`.
pub fn entries(lines: Vec<Line>, chapters: &[Heading], shut: &HashSet<usize>) -> Vec<Entry> {
    let (mut entries, mut lines) = (Vec::new(), lines.into_iter().peekable());
    for (number, chapter) in chapters.iter().enumerate() {
        entries.push(Entry::Chapter { number, start: chapter.start });
        let end = chapters.get(number + 1).map_or(usize::MAX, |next| next.start);
        let own = std::iter::from_fn(|| lines.next_if(|line| line.index < end));
        entries.extend(own.filter(|_| !shut.contains(&number)).map(Entry::Line));
    }
    entries.extend(lines.map(Entry::Line));
    entries
}

/// Each speaker with its number of steps, in the order that they first speak.
pub fn speakers(rows: &[Row]) -> Vec<(String, usize)> {
    let (mut speakers, mut places) = (Vec::new(), HashMap::new());
    for name in rows.iter().filter(|row| row.opens_step).filter_map(|row| row.speaker.as_ref()) {
        let place = *places.entry(name).or_insert(speakers.len());
        if place == speakers.len() {
            speakers.push((name.clone(), 0));
        }
        speakers[place].1 += 1;
    }
    speakers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree() -> Vec<Row> {
        let row = |kind, depth, folded| Row { kind, depth, folded, ..Row::default() };
        vec![
            row(SpanKind::Plumbing, 0, true),
            row(SpanKind::Model, 1, false),
            row(SpanKind::Thought, 2, false),
            row(SpanKind::Tool, 2, false),
            row(SpanKind::Result, 3, false),
            row(SpanKind::Model, 1, false),
        ]
    }

    fn shown(folds: &Folds) -> Vec<(usize, usize, bool)> {
        lines(&tree(), folds).iter().map(|line| (line.index, line.depth, line.has_children)).collect()
    }

    #[test]
    fn a_folded_chapter_is_one_entry() {
        let chapters = [0, 5].map(|start| Heading { start, ..Heading::default() });
        let listed = entries(lines(&tree(), &Folds::default()), &chapters, &[0].into());
        assert_eq!(listed.iter().map(|entry| entry.first_row()).collect::<Vec<_>>(), [0, 5, 5]);
    }

    #[test]
    fn hidden_plumbing_takes_no_indentation() {
        assert_eq!(
            shown(&Folds::default()),
            [(1, 0, true), (2, 1, false), (3, 1, true), (4, 2, false), (5, 0, false)]
        );
        assert_eq!(
            shown(&Folds { show_plumbing: true, ..Folds::default() })[..2],
            [(0, 0, true), (1, 1, true)]
        );
    }

    #[test]
    fn one_speakers_steps_show_alone_even_inside_a_folded_step_of_another() {
        let row = |speaker: &str, depth, opens_step| Row {
            speaker: Some(speaker.into()),
            depth,
            opens_step,
            ..Row::default()
        };
        let rows = [
            row("Planner", 0, true),
            row("Planner", 1, false),
            row("Coder", 2, true),
            row("Planner", 0, true),
        ];
        assert_eq!(speakers(&rows), [("Planner".to_owned(), 2), ("Coder".to_owned(), 1)]);
        let folds = Folds { speaker: Some("Coder".into()), collapsed: [0].into(), ..Folds::default() };
        assert_eq!(lines(&rows, &folds), [Line { index: 2, depth: 0, has_children: false }]);
    }

    #[test]
    fn collapsing_hides_the_whole_subtree_and_a_plane_only_its_own_rows() {
        assert_eq!(
            shown(&Folds { collapsed: [1].into(), ..Folds::default() }),
            [(1, 0, true), (5, 0, false)]
        );
        let folds = Folds { hidden_planes: [Plane::Reasoning, Plane::Context].into(), ..Folds::default() };
        assert_eq!(shown(&folds), [(1, 0, true), (3, 1, false), (5, 0, false)]);
    }
}
