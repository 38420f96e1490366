//! Lets a trajectory grow on screen.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::replay::Replay;
use crate::review::calls::load_outline;
use crate::review::outline::Row;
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
        untrack(|| {
            let follows = replay.is_at_end() && replay.step() > 1 && !browser::is_writing();
            take(replay, outline.rows);
            if follows {
                replay.go_to_step(usize::MAX);
            }
        });
        watch(replay, outline.revision);
    };
    set_timeout(move || spawn_local(ask), POLL);
}

/// Puts new rows in. A late span may land anywhere, so the selection and folds are found again by id.
pub fn take(replay: Replay, rows: Vec<Row>) {
    let old = std::mem::replace(&mut *replay.rows.write(), rows);
    let moved = |index: usize| replay.index_of(&old.get(index)?.id);
    let collapsed = replay.folds.read().collapsed.iter().filter_map(|&index| moved(index)).collect();
    replay.folds.write().collapsed = collapsed;
    replay.selected.set(moved(replay.selected.get()).unwrap_or(0));
    let same = replay.rows.read().iter().zip(&old).take_while(|(new, old)| new == old).count();
    replay.stale_from.set(Some(same.saturating_sub(1)));
}
