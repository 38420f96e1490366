//! Where the reader is in the trajectory, and the ways of moving.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use stepmark_model::ReviewKey;

use crate::review::outline::{Folds, Heading, Row, chunks};
use crate::ui::browser;

const PAUSE_AT_NORMAL_SPEED: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    /// Shift turns a key's direction round.
    pub fn of_key(event: &KeyboardEvent) -> Direction {
        if event.shift_key() { Direction::Backwards } else { Direction::Forwards }
    }

    /// The place that is `distance` away in a ring of `count` places.
    pub fn around(self, from: usize, distance: usize, count: usize) -> usize {
        match self {
            Direction::Forwards => (from + distance) % count,
            Direction::Backwards => (from + count - distance) % count,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Replay {
    pub key: ReviewKey,
    pub rows: RwSignal<Vec<Row>>,
    /// The index of each step's opening row.
    pub steps: Memo<Vec<usize>>,
    pub chapters: RwSignal<Vec<Heading>>,
    /// The rows of each chunk of the transcript. Where there are chapters, they have the same numbers.
    pub chunks: Memo<Vec<Range<usize>>>,
    /// The chapters that are folded.
    pub shut: RwSignal<HashSet<usize>>,
    pub selected: RwSignal<usize>,
    /// Asks the transcript to bring the selected node into view.
    pub reveal: Trigger,
    /// Fires when the reader has gone to a node on purpose, and not just to look something up.
    pub arrived: Trigger,
    /// Whether the reader has gone anywhere, or came by a link to a node.
    pub has_moved: StoredValue<bool>,
    /// Whether they came for the selected step's flag, which stands at its end.
    pub seeks_flag: StoredValue<bool>,
    /// The first row from which the transcript no longer matches `rows`.
    pub stale_from: RwSignal<Option<usize>>,
    pub folds: RwSignal<Folds>,
    pub playing: RwSignal<bool>,
    pub speed: RwSignal<f64>,
}

impl Replay {
    pub fn new(key: ReviewKey, rows: Vec<Row>, chapters: Vec<Heading>, selected: Option<usize>) -> Replay {
        let has_moved = StoredValue::new(selected.is_some());
        let selected = selected.or(rows.iter().position(|row| row.opens_step)).unwrap_or(0);
        let show_plumbing = rows.get(selected).is_some_and(|row| row.folded);
        let (rows, chapters) = (RwSignal::new(rows), RwSignal::new(chapters));
        let replay = Replay {
            key,
            rows,
            steps: Memo::new(move |_| {
                rows.read()
                    .iter()
                    .enumerate()
                    .filter(|(_, row)| row.opens_step)
                    .map(|(index, _)| index)
                    .collect()
            }),
            chapters,
            chunks: Memo::new(move |_| {
                chunks(chapters.read().iter().map(|chapter| chapter.start), rows.read().len())
            }),
            shut: RwSignal::default(),
            selected: RwSignal::new(selected),
            reveal: Trigger::new(),
            arrived: Trigger::new(),
            has_moved,
            seeks_flag: StoredValue::default(),
            stale_from: RwSignal::default(),
            folds: RwSignal::new(Folds { show_plumbing, ..Folds::default() }),
            playing: RwSignal::new(false),
            speed: RwSignal::new(1.0),
        };
        Effect::new(move |timer: Option<Option<IntervalHandle>>| {
            if let Some(timer) = timer.flatten() {
                timer.clear();
            }
            let pause = PAUSE_AT_NORMAL_SPEED.div_f64(replay.speed.get());
            if !replay.playing.get() {
                return None;
            }
            set_interval_with_handle(move || replay.play_on(), pause).ok()
        });
        replay
    }

    pub fn select(self, index: usize) {
        self.look_at(index);
        self.arrived.notify();
    }

    /// Selects a node and opens its chapter, and leaves the question at hand as it is.
    pub fn look_at(self, index: usize) {
        let chapter = untrack(|| self.chunk_of(index));
        self.shut.maybe_update(|shut| shut.remove(&chapter));
        self.point_at(index);
    }

    /// The same, but a folded chapter stays so.
    pub fn point_at(self, index: usize) {
        self.has_moved.set_value(true);
        self.seeks_flag.set_value(false);
        self.selected.set(index);
        self.reveal.notify();
    }

    /// Selects a row, and shows its plane or the plumbing if that hides it.
    pub fn uncover(self, index: usize) {
        let Some(row) = self.rows.read().get(index).cloned() else { return };
        self.folds.maybe_update(|folds| {
            let was_hidden = !row.opens_step && folds.hidden_planes.remove(&row.kind.plane());
            let was_folded = row.folded && !std::mem::replace(&mut folds.show_plumbing, true);
            was_hidden || was_folded
        });
        self.look_at(index);
    }

    pub fn chunk_of(self, index: usize) -> usize {
        self.chunks.read().partition_point(|rows| rows.start <= index).saturating_sub(1)
    }

    pub fn is_selection_shut(self) -> bool {
        self.shut.read().contains(&self.chunk_of(self.selected.get()))
    }

    pub fn index_of(self, span: &str) -> Option<usize> {
        self.rows.read().iter().position(|row| row.id == span)
    }

    pub fn step_of(self, span: &str) -> Option<u32> {
        self.rows.read().iter().find(|row| row.id == span)?.step
    }

    /// The selected step's number. On a node outside any step, the number of the one before, or 0.
    pub fn step(self) -> usize {
        let selected = self.selected.get();
        match self.rows.read().get(selected).and_then(|row| row.step) {
            Some(step) => step as usize,
            None => self.steps.read().partition_point(|&index| index < selected),
        }
    }

    /// The span id that labels on the selected step point at.
    pub fn step_span(self) -> Option<String> {
        let rows = self.rows.read();
        let step = rows.get(self.selected.get())?.step? as usize;
        Some(rows.get(*self.steps.read().get(step - 1)?)?.id.clone())
    }

    /// Goes to a step by its number, or to the nearest that exists.
    pub fn go_to_step(self, step: usize) {
        let index = self.steps.with(|steps| steps.get(step.saturating_sub(1)).or(steps.last()).copied());
        if let Some(index) = index {
            self.select(index);
        }
    }

    pub fn forward(self) {
        let selected = self.selected.get();
        // The step that a folded chapter stands for has not been read yet.
        if self.is_selection_shut() {
            return self.select(selected);
        }
        // By position, so that a call's result after a sub-agent's steps does not lead back into them.
        self.go_to_step(self.steps.with(|steps| steps.partition_point(|&index| index <= selected)) + 1);
    }

    pub fn back(self) {
        let selected = self.selected.get();
        self.go_to_step(self.steps.with(|steps| steps.partition_point(|&index| index < selected)));
    }

    /// Goes to the next row that fits, starting over at the end.
    pub fn jump(self, direction: Direction, fits: impl Fn(&Row) -> bool) {
        let found = self.rows.with(|rows| {
            let (count, from) = (rows.len(), self.selected.get());
            (1..=count)
                .map(|distance| direction.around(from, distance, count))
                .find(|&index| fits(&rows[index]))
        });
        if let Some(index) = found {
            self.select(index);
        }
    }

    pub fn toggle_play(self) {
        if !self.playing.get() && self.is_at_end() {
            self.go_to_step(1);
        }
        self.playing.update(|playing| *playing = !*playing);
    }

    pub fn is_at_end(self) -> bool {
        self.steps.read().last().is_none_or(|&last| self.selected.get() >= last)
    }

    fn play_on(self) {
        if browser::is_writing() {
            return self.playing.set(false);
        }
        self.forward();
        if self.is_at_end() {
            self.playing.set(false);
        }
    }
}
