//! Marking decision points. Changes go to the server one at a time, so that an undo cannot overtake what it takes back.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::Answer;

use super::sheet::Sheet;
use crate::review::calls::{Marking, mark_steps};
use crate::rubrics::answering::AnswerChange;
use crate::ui::unsaved::outbox::{RETRY, is_temporary};

impl Sheet {
    /// Marks the selected step as a decision point, or takes the mark and its answers away.
    pub fn toggle_point(self) {
        let Some(span) = self.replay.step_span() else { return };
        if self.grading.read_value().points_fixed {
            let why = t!(
                "Here the decision points are fixed, so that everyone grades the same ones.",
                "此处的决策点已固定，以保证所有人评的是同样的步骤。"
            );
            return self.complaint.set(Some(why.to_owned()));
        }
        let on = !self.points.read().contains(&span);
        let given: Vec<Answer> = self
            .answers
            .get()
            .into_iter()
            .filter(|answer| answer.question.span == span && !answer.is_blank())
            .collect();
        // Taking back a mark that they have only just made touches nobody else's.
        let may_be_others = !self.own_marks.read_value().contains(&span);
        let question = if given.is_empty() {
            t!("Take the mark off, for everyone?", "要取消此标记吗？这对所有人生效。")
        } else {
            t!(
                "Take the mark off, and clear your answers for this step?",
                "要取消标记并清除你对此步的答案吗？"
            )
        };
        let marking = match on {
            true => Marking::On,
            false if !may_be_others && given.is_empty() => Marking::TakenBack,
            false if window().confirm_with_message(question).unwrap_or(false) => Marking::Off,
            false => return,
        };
        self.adopted.write_value().push(span.clone());
        self.own_marks.write_value().extend(on.then(|| span.clone()));
        self.points.update(|points| {
            points.retain(|other| *other != span);
            points.extend(on.then(|| span.clone()));
            points.sort_by_cached_key(|span| self.replay.index_of(span));
        });
        if on {
            self.follow_step();
        } else {
            for Answer { question, .. } in given {
                self.answer(AnswerChange::staying(Answer { question, ..Answer::default() }));
            }
            self.active.set(self.first_open(0));
        }
        self.send_marks(marking, vec![span]);
    }

    pub fn has_unsent_marks(self) -> bool {
        !self.unsent_marks.read().changes.is_empty()
    }

    pub fn send_marks(self, marking: Marking, spans: Vec<String>) {
        // Another's mark may remain there.
        if marking != Marking::On {
            self.own_marks.write_value().retain(|span| !spans.contains(span));
        }
        let is_sending = self.has_unsent_marks();
        self.unsent_marks.write().changes.push_back((marking, spans));
        if !is_sending {
            self.send_oldest_marks();
        }
    }

    fn send_oldest_marks(self) {
        let Some((marking, spans)) = self.unsent_marks.read_untracked().changes.front().cloned() else {
            untrack(|| self.refresh());
            return self.release_submission();
        };
        spawn_local(async move {
            match mark_steps(self.replay.key.trajectory, spans, marking).await {
                Err(failure) if is_temporary(&failure.error) => {
                    self.unsent_marks.write().are_stuck = true;
                    set_timeout(move || self.send_oldest_marks(), RETRY);
                    // In the outbox, it outlives this page.
                    return self.release_submission();
                }
                Err(failure) => self.complain(&failure),
                Ok(()) => {}
            }
            self.unsent_marks.update(|marks| {
                marks.changes.pop_front();
                marks.are_stuck = false;
                marks.answered += 1;
            });
            self.send_oldest_marks();
        });
    }

    /// The server checks a submission against the marks, so one waits for those that are on their way.
    pub fn hold_submission(self) -> bool {
        let must_wait = self.has_unsent_marks() && !self.unsent_marks.read().are_stuck;
        self.unsent_marks.write().hold_a_submission = must_wait;
        must_wait
    }

    fn release_submission(self) {
        if std::mem::take(&mut self.unsent_marks.write().hold_a_submission) {
            untrack(|| self.submit());
        }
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
