//! Keeps the answers on screen and those on the server in step: saving, submitting and catching up.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::paths::review::review_path;
use stepmark_model::{Answer, Grading, Save, Saved};

use super::growth;
use super::sheet::Sheet;
use crate::review::calls::{load_grading, load_outline, take_next};
use crate::ui::browser;

impl Sheet {
    /// Runs once in the browser.
    pub fn start(self) {
        self.outbox.resume();
        self.ask_before_leaving_marks();
        self.clock.start();
        self.show(self.answers.get(), self.version.get_value());
        if self.outbox.has_saved_since(self.replay.key, self.version.get_value()) {
            self.refresh();
        }
        window_event_listener(leptos::ev::focus, move |_| self.refresh());
        // The back button may bring the page out of the browser's cache, as it was when it was left.
        window_event_listener(leptos::ev::pageshow, move |_| self.refresh());
        Effect::new(move |_| {
            self.outbox.committed.get().map(|(save, saved)| untrack(|| self.take_reply(save, saved)))
        });
        Effect::new(move |ran: Option<()>| {
            self.outbox.outdated.track();
            if ran.is_some() {
                // What was dropped leaves the screen at once, even if the server cannot be asked.
                untrack(|| self.show(self.committed.get_value(), self.version.get_value()));
                untrack(|| self.refresh());
            }
        });
    }

    /// Shows the server's answers, under any that it has not committed yet. A reply that was overtaken is left out.
    fn show(self, mut answers: Vec<Answer>, version: i64) {
        if version < self.version.get_value() {
            return;
        }
        self.committed.set_value(answers.clone());
        self.outbox
            .unsaved_answers(self.replay.key)
            .into_iter()
            .for_each(|answer| answer.put_in(&mut answers));
        self.answers.set(answers);
        self.version.set_value(version);
    }

    /// Catches up with what another tab or person did.
    pub fn refresh(self) {
        let (before, marks_answered) = (self.answers.get(), self.unsent_marks.read().answered);
        spawn_local(async move {
            if let Ok(fresh) = load_grading(self.replay.key).await
                && fresh.key == self.replay.key
                // An answer or a mark given meanwhile may be newer than this reply.
                && *self.answers.read_untracked() == before
                && self.unsent_marks.read_untracked().answered == marks_answered
                && fresh.version >= self.version.get_value()
            {
                untrack(|| self.catch_up(fresh));
            }
        });
    }

    fn catch_up(self, fresh: Grading) {
        if fresh.wording != self.grading.read_value().wording {
            return browser::reload();
        }
        self.show(fresh.answers, fresh.version);
        self.history.set(fresh.history);
        self.comments.set(fresh.comments);
        if fresh.horizon != self.horizon.get() {
            self.open_further();
        } else if !self.has_unsent_marks() {
            self.set_points(fresh.decision_points, fresh.later_points);
        }
    }

    /// Shows what a confirmation has opened.
    fn open_further(self) {
        let key = self.replay.key;
        spawn_local(async move {
            let (Ok(Some(outline)), Ok(fresh)) =
                (load_outline(key.trajectory, None).await, load_grading(key).await)
            else {
                return set_timeout(move || self.open_further(), std::time::Duration::from_secs(2));
            };
            let confirmed = self.horizon.get_untracked().unwrap_or_default();
            if fresh.horizon.is_none() {
                // The header and its panels now have more to show too.
                return browser::go_to(&review_path(key.trajectory, key.worklist, &confirmed));
            }
            untrack(|| {
                growth::take(self.replay, outline);
                self.points.set(fresh.decision_points);
                self.horizon.set(fresh.horizon);
                self.history.set(fresh.history);
                self.activate(self.first_open(0));
            });
        });
    }

    pub fn send(self, change: Save) {
        self.outbox.push(Save {
            review: self.replay.key,
            seen: self.version.get_value(),
            wording: Some(self.grading.read_value().wording.clone()),
            active_ms: self.clock.read(),
            ..change
        });
    }

    /// Whether a queue or round stops the record, while this review is outside it and so cannot go on.
    pub fn is_held_up(self) -> bool {
        let hides_future =
            self.grading.read_value().worklist.as_ref().is_some_and(|(list, _)| list.hides.future);
        self.horizon.read().is_some() && !hides_future
    }

    pub fn submit(self) {
        if self.is_held_up() {
            return;
        }
        if let Some(question) = self.missing().into_iter().next() {
            self.complaint
                .set(Some(t!("Answer this before you submit.", "请先回答此问题再提交。").to_owned()));
            return self.activate(Some(question));
        }
        // Until the reply comes, a stray key must change nothing.
        self.active.set(None);
        if self.hold_submission() {
            return;
        }
        // Every answer goes along, so that what is submitted is what this tab shows.
        let confirm = self.horizon.get();
        self.send(Save {
            answers: self.answers.get(),
            submit: confirm.is_none(),
            confirm,
            ..Save::default()
        });
    }

    fn take_reply(self, save: Save, saved: Saved) {
        if save.review != self.replay.key {
            return;
        }
        if save.submit {
            self.points.set(saved.decision_points);
            self.history.set(saved.history);
        }
        self.show(saved.answers, saved.version);
        if let Some(question) = saved.missing.into_iter().next() {
            let why = t!(
                "Someone marked another decision point. Answer it, then submit.",
                "有人新标记了一个决策点，请作答后再提交。"
            );
            self.complaint.set(Some(why.to_owned()));
            self.activate(Some(question));
        } else if save.confirm.is_some() {
            self.open_further();
        // After a change made since, they are still at work here.
        } else if saved.is_submitted && !self.outbox.has_unsaved(save.review) {
            self.active.set(None);
            if let Some(link) = browser::find("#make-case").filter(|_| !self.grading.read_value().is_blind) {
                link.set_hidden(false);
            }
            self.open_next();
        }
    }

    fn open_next(self) {
        let Some((worklist, _)) = self.grading.get_value().worklist else { return };
        // Practice gives its feedback first.
        if worklist.kind == stepmark_model::WorklistKind::Practice {
            return browser::go_to(&worklist.path());
        }
        spawn_local(async move {
            match take_next(worklist.id).await {
                Ok(Some(trajectory)) => browser::go_to(&review_path(trajectory, Some(worklist.id), "")),
                Ok(None) => browser::go_to(&worklist.path()),
                // What is left does not open yet.
                Err(failure) if failure.error.kind == stepmark_model::ErrorKind::Conflict => {
                    browser::go_to(&worklist.path())
                }
                Err(failure) => self.complain(&failure),
            }
        });
    }
}
