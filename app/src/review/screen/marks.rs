//! Marks on their way to the server. They go one change at a time, so that an undo cannot overtake what it takes back.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::sheet::Sheet;
use crate::review::calls::mark_steps;

/// Steps that are marked, or lose their marks, together.
#[derive(Clone)]
pub struct MarkChange {
    pub spans: Vec<String>,
    pub on: bool,
}

impl Sheet {
    pub fn has_unsent_marks(self) -> bool {
        !self.unsent_marks.read().is_empty()
    }

    pub fn send_marks(self, change: MarkChange) {
        let is_sending = self.has_unsent_marks();
        self.unsent_marks.write().push_back(change);
        if is_sending {
            return;
        }
        let oldest = move || self.unsent_marks.read_untracked().front().cloned();
        spawn_local(async move {
            while let Some(MarkChange { spans, on }) = oldest() {
                if let Err(failure) = mark_steps(self.replay.key.trajectory, spans, on).await {
                    self.complain(&failure);
                }
                self.unsent_marks.write().pop_front();
            }
            untrack(|| self.refresh());
        });
    }

    /// Marks are everyone's, so a later page does not send them as it does answers: by then they may undo another's.
    pub fn ask_before_leaving_marks(self) {
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if untrack(|| self.has_unsent_marks()) {
                event.prevent_default();
            }
        });
    }
}
