//! Marking decision points. Changes go to the server one at a time, so that an undo cannot overtake what it takes back.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::Answer;

use super::sheet::{MarkChange, Sheet};
use crate::review::calls::mark_steps;
use crate::rubrics::answering::AnswerChange;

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
        // A mark that they have only just made is nobody else's yet.
        let may_be_others = !self.own_marks.read_value().contains(&span);
        let question = if given.is_empty() {
            t!("Take the mark off, for everyone?", "要取消此标记吗？这对所有人生效。")
        } else {
            t!(
                "Take the mark off, and clear your answers for this step?",
                "要取消标记并清除你对此步的答案吗？"
            )
        };
        if !on
            && (may_be_others || !given.is_empty())
            && !window().confirm_with_message(question).unwrap_or(false)
        {
            return;
        }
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
        self.send_marks(MarkChange { spans: vec![span], on });
    }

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
