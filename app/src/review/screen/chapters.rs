//! Folding and opening chapters, and moving among them. Each is one chunk of the transcript.

use std::collections::HashSet;

use leptos::prelude::*;

use super::replay::{Direction, Replay};
use super::sheet::Sheet;
use crate::ui::browser::{find, find_all, number_in};

impl Replay {
    /// Folds or opens the selected step's chapter.
    pub fn toggle_chapter(self) {
        let number = self.chunk_of(self.selected.get());
        if self.is_selection_shut() {
            self.look_at(self.selected.get());
        } else if number < self.chapters.read().len() {
            self.shut.write().insert(number);
            self.reveal.notify();
        }
    }

    /// Opens them all if any is folded, and otherwise folds them all.
    pub fn toggle_chapters(self) {
        let count = if self.shut.read().is_empty() { self.chapters.read().len() } else { 0 };
        self.shut.set((0..count).collect());
        self.reveal.notify();
    }

    /// Selects the first step of a chapter, and leaves it folded if it is.
    pub fn go_to_chapter(self, number: usize) {
        let Some(opener) = self.chapters.read().get(number).map(|chapter| chapter.opener) else { return };
        if self.shut.read().contains(&number) {
            self.point_at(opener);
        } else {
            self.select(opener);
        }
    }

    pub fn skim(self, direction: Direction) {
        let number = self.chunk_of(self.selected.get());
        self.go_to_chapter(match direction {
            Direction::Forwards => number + 1,
            Direction::Backwards => number.saturating_sub(1),
        });
    }
}

/// Whether a chapter holds a flag, and whether a decision point.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Marks {
    pub is_flagged: bool,
    pub has_point: bool,
}

pub fn marks(replay: Replay, sheet: Sheet) -> Vec<Marks> {
    let mut marks = vec![Marks::default(); replay.chapters.read().len()];
    let (flagged, points) = (sheet.flagged_spans(), sheet.points.read());
    let points: HashSet<&String> = points.iter().collect();
    for (index, row) in replay.rows.read().iter().enumerate().filter(|(_, row)| row.opens_step) {
        if let Some(marks) = marks.get_mut(replay.chunk_of(index)) {
            marks.is_flagged |= flagged.contains(&row.id);
            marks.has_point |= points.contains(&row.id);
        }
    }
    marks
}

pub fn show_marks(marks: &[Marks]) {
    for (chunk, marks) in find_all("#transcript > .chunk").iter().zip(marks) {
        let _ = chunk.class_list().toggle_with_force("has-flag", marks.is_flagged);
        let _ = chunk.class_list().toggle_with_force("has-point", marks.has_point);
    }
}

/// Makes the transcript's chunks match `replay.shut`.
pub fn show_folds(replay: Replay) {
    let shut = replay.shut.read();
    for chunk in find_all("#transcript > .chunk") {
        let Some(number) = number_in(&chunk, "data-chunk") else { continue };
        let is_shut = shut.contains(&number);
        if chunk.class_list().contains("shut") != is_shut {
            let _ = chunk.class_list().toggle_with_force("shut", is_shut);
            show_expanded(number);
        }
    }
}

/// Tells a screen reader whether a chunk's chapter is open.
pub fn show_expanded(number: usize) -> Option<()> {
    let heading = find(&format!("[data-chunk='{number}'] > .chapter"))?;
    let is_shut = heading.parent_element()?.class_list().contains("shut");
    heading.set_attribute("aria-expanded", &(!is_shut).to_string()).ok()
}
