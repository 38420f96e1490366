//! Lets a trajectory grow on screen.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::replay::Replay;
use crate::review::calls::load_outline;
use crate::review::outline::{Heading, Outline};
use crate::ui::browser;

const POLL: Duration = Duration::from_secs(2);

/// Asks for what has arrived since `revision`, for as long as the page is open.
pub fn watch(replay: Replay, revision: i64) {
    let ask = async move {
        let known = Some(revision);
        let fresh = if document().hidden() {
            None
        } else {
            load_outline(replay.key.trajectory, known).await.ok().flatten()
        };
        let Some(outline) = fresh else { return watch(replay, revision) };
        let revision = outline.revision;
        untrack(|| {
            let follows = replay.is_at_end() && replay.step() > 1 && !browser::is_writing();
            take(replay, outline);
            if follows {
                replay.go_to_step(usize::MAX);
            }
        });
        watch(replay, revision);
    };
    set_timeout(move || spawn_local(ask), POLL);
}

/// Puts new rows in. A late span may land anywhere, so the selection and folds are found again by id.
pub fn take(replay: Replay, Outline { rows, chapters, .. }: Outline) {
    let (old_chunks, old_chapters) = (replay.chunks.get(), replay.chapters.get());
    let old = std::mem::replace(&mut *replay.rows.write(), rows);
    replay.chapters.set(chapters);
    let moved = |index: usize| replay.index_of(&old.get(index)?.id);
    let collapsed = replay.folds.read().collapsed.iter().filter_map(|&index| moved(index)).collect();
    replay.folds.write().collapsed = collapsed;
    replay.selected.set(moved(replay.selected.get()).unwrap_or(0));
    let same = replay.rows.read().iter().zip(&old).take_while(|(new, old)| new == old).count();
    // What arrives may also move the end of an earlier chapter, or give the trajectory its first.
    let same_chapters =
        replay.chapters.read().iter().zip(&old_chapters).take_while(|(new, old)| new == old).count();
    let has_chapters = !(old_chapters.is_empty() && replay.chapters.read().is_empty());
    let last_same = old_chunks.get(same_chapters.saturating_sub(1)).filter(|_| has_chapters);
    let stale = last_same.map_or(usize::MAX, |rows| rows.start).min(same.saturating_sub(1));
    let start_of = |chapters: &[Heading], number: usize| chapters.get(number).map(|chapter| chapter.start);
    let has_moved =
        |&number: &usize| start_of(&replay.chapters.read(), number) != start_of(&old_chapters, number);
    replay.shut.maybe_update(|shut| shut.extract_if(has_moved).count() > 0);
    replay.stale_from.set(Some(stale));
}
