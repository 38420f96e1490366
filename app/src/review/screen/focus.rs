//! The question at hand, and how it keeps to the step at hand. A key answers only about the selected step.

use leptos::prelude::*;
use stepmark_model::{Question, Scale};

use super::scroller::is_in_view;
use super::sheet::Sheet;

impl Sheet {
    /// The first unanswered question from the place `from` on, else the first required one before it.
    pub fn first_open(self, from: usize) -> Option<Question> {
        // Revising a confirmed answer may raise a question that must be answered. An optional one was passed over.
        let missing = self.missing();
        let is_open = |question: &Question| {
            missing.contains(question)
                || !self.answer_to(question).is_given() && !self.is_confirmed(&question.span)
        };
        let later = self.questions.get().into_iter().skip(from).find(is_open);
        later.or(missing.into_iter().next())
    }

    /// Whether it is a decision point that was confirmed without hindsight, in a review that is still under way.
    pub fn is_confirmed(self, span: &str) -> bool {
        let is_under_way = self.history.read().last().is_some_and(|last| last.number == 0);
        is_under_way && !span.is_empty() && self.horizon.read().as_deref() != Some(span)
    }

    pub fn asks_for_step(self, question: &Question) -> bool {
        self.criterion(question).is_some_and(|criterion| criterion.scale == Scale::Step)
    }

    /// Arriving at a decision point puts its question at hand, unless the reviewer is out to choose a step.
    pub fn follow_step(self) {
        let Some(span) = self.replay.step_span() else { return };
        if self.active.read().as_ref().is_some_and(|active| active.span == span || self.asks_for_step(active))
        {
            return;
        }
        let own: Vec<Question> =
            self.questions.get().into_iter().filter(|question| question.span == span).collect();
        if let Some(question) =
            own.iter().find(|question| !self.answer_to(question).is_given()).or(own.first())
        {
            self.active.set(Some(question.clone()));
        }
    }

    /// Puts a question at hand, and shows its step.
    pub fn activate(self, question: Option<Question>) {
        let span = question
            .as_ref()
            .map(|question| question.span.clone())
            .filter(|span| Some(span) != self.replay.step_span().as_ref());
        self.active.set(question);
        if let Some(index) = span.and_then(|span| self.replay.index_of(&span)) {
            self.replay.select(index);
        }
    }

    /// Whether a key may answer the question at hand. If that is about another step than the selected
    /// one, the two are brought together instead, and the key must be pressed again.
    pub fn is_ready_for_key(self, question: &Question) -> bool {
        if question.span.is_empty() || self.replay.step_span().as_ref() == Some(&question.span) {
            return true;
        }
        // On a page just opened no step has been chosen, and the question's own may be in plain view.
        let is_at_start = !self.replay.has_moved.get_value()
            && self.replay.steps.read().first() == Some(&self.replay.selected.get());
        if is_at_start && self.replay.index_of(&question.span).is_some_and(is_in_view) {
            self.activate(Some(question.clone()));
            return true;
        }
        self.follow_step();
        self.activate(self.active.get());
        let why = tf!(
            "Nothing was answered, since the question was about another step. Step {step} and its question are now shown together.",
            "未作答：刚才的问题针对的是另一步。现已同时显示第 {step} 步及其问题。",
            step = self.replay.step()
        );
        self.complaint.set(Some(why));
        false
    }

    pub fn place_of(self, question: &Question) -> Option<usize> {
        self.questions.read().iter().position(|other| other == question)
    }

    pub fn move_active(self, by: isize) {
        let questions = self.questions.get();
        let place = self.active.get().and_then(|active| self.place_of(&active)).unwrap_or(questions.len());
        self.activate(questions.get(place.saturating_add_signed(by)).cloned());
    }
}
