//! The reviewer's answers: which question is at hand, and what answering and submitting do.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{
    Answer, Comment, Criterion, Grading, Question, Quote, Revision, Save, Saved, Scale, ShownFlag, User,
    review_path,
};

use super::clock::Clock;
use super::growth;
use super::replay::Replay;
use crate::browser;
use crate::calls::{CallError, load_grading, load_outline, mark_step, take_next};
use crate::language::{lang, say};
use crate::review::outbox::Outbox;
use crate::rubric::question::with_value;

#[derive(Clone, Copy)]
pub struct Sheet {
    replay: Replay,
    /// As the page was loaded. The parts that change are the signals below.
    pub grading: StoredValue<Grading>,
    pub points: RwSignal<Vec<String>>,
    pub answers: RwSignal<Vec<Answer>>,
    pub history: RwSignal<Vec<Revision>>,
    /// Without hindsight, the decision point at which the record stops for now.
    pub horizon: RwSignal<Option<String>>,
    pub comments: RwSignal<Vec<Comment>>,
    pub flags: RwSignal<Vec<ShownFlag>>,
    /// What each change replaced, the latest last.
    replaced: StoredValue<Vec<Answer>>,
    pub clock: Clock,
    pub questions: Memo<Vec<Question>>,
    /// The question that a digit answers. None once all are dealt with.
    pub active: RwSignal<Option<Question>>,
    /// Why the last thing that the reviewer tried did not happen.
    pub complaint: RwSignal<Option<String>>,
    pub outbox: Outbox,
}

impl Sheet {
    pub fn new(grading: Grading, user: &User, replay: Replay) -> Sheet {
        let (points, answers) =
            (RwSignal::new(grading.decision_points.clone()), RwSignal::new(grading.answers.clone()));
        let (history, horizon) =
            (RwSignal::new(grading.history.clone()), RwSignal::new(grading.horizon.clone()));
        let (comments, clock) = (RwSignal::new(grading.comments.clone()), Clock::new(grading.active_ms));
        let flags = RwSignal::new(grading.flags.clone());
        let grading = StoredValue::new(grading);
        let sheet = Sheet {
            replay,
            grading,
            points,
            answers,
            history,
            horizon,
            comments,
            flags,
            replaced: StoredValue::default(),
            clock,
            questions: Memo::new(move |_| {
                let mut all = grading.read_value().rubric.rubric.questions(&points.read(), &answers.read());
                // The whole cannot be judged before it has been seen.
                all.retain(|question| horizon.read().is_none() || !question.span.is_empty());
                all
            }),
            active: RwSignal::default(),
            complaint: RwSignal::default(),
            outbox: Outbox::new(user),
        };
        untrack(|| {
            sheet.active.set(sheet.first_open(0).filter(|_| sheet.submitted().is_none()));
            sheet.follow_step();
        });
        Effect::new(move |_| {
            sheet.outbox.committed.get().map(|(save, saved)| untrack(|| sheet.take_reply(save, saved)))
        });
        // Only deliberate moves count. Scrolling or searching past a decision point must not change what a digit answers.
        Effect::new(move |ran: Option<()>| {
            replay.reveal.track();
            if ran.is_some() && browser::find("#find:not([hidden])").is_none() {
                untrack(|| sheet.follow_step());
            }
        });
        sheet
    }

    /// Runs once in the browser.
    pub fn start(self) {
        self.outbox.resume();
        self.clock.start();
        self.show(self.answers.get());
        window_event_listener(leptos::ev::focus, move |_| self.refresh());
        // The back button may bring the page out of the browser's cache, as it was when it was left.
        window_event_listener(leptos::ev::pageshow, move |_| self.refresh());
    }

    /// Shows the server's answers, under any that it has not committed yet.
    fn show(self, mut answers: Vec<Answer>) {
        let unsaved = self.outbox.unsaved(self.replay.key).map(|save| save.answers).unwrap_or_default();
        unsaved.into_iter().for_each(|answer| answer.put_in(&mut answers));
        self.answers.set(answers);
    }

    /// Catches up with what another tab or person did.
    fn refresh(self) {
        let before = self.answers.get();
        spawn_local(async move {
            if let Ok(fresh) = load_grading(self.replay.key).await
                && fresh.key == self.replay.key
                // An answer given meanwhile may be newer than this reply.
                && *self.answers.read_untracked() == before
            {
                untrack(|| self.show(fresh.answers));
                self.history.set(fresh.history);
                self.comments.set(fresh.comments);
                if fresh.horizon == self.horizon.get_untracked() {
                    self.points.set(fresh.decision_points);
                } else {
                    self.open_further();
                }
            }
        });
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
                growth::take(self.replay, outline.rows);
                self.points.set(fresh.decision_points);
                self.horizon.set(fresh.horizon);
                self.history.set(fresh.history);
                self.active.set(self.first_open(0));
            });
        });
    }

    pub fn submitted(self) -> Option<Vec<Answer>> {
        self.history
            .read()
            .last()
            .filter(|revision| revision.number > 0)
            .map(|revision| revision.answers.clone())
    }

    pub fn describe(self, answer: &Answer) -> String {
        let criterion = self.criterion(&answer.question).unwrap_or_default();
        answer.describe(&criterion, lang(), |span| self.replay.step_of(span))
    }

    pub fn criterion(self, question: &Question) -> Option<Criterion> {
        self.grading.read_value().rubric.rubric.criterion(&question.criterion).cloned()
    }

    pub fn answer_to(self, question: &Question) -> Answer {
        question.answer_or_blank(&self.answers.read())
    }

    pub fn missing(self) -> Vec<Question> {
        let mut missing =
            self.grading.read_value().rubric.rubric.missing(&self.points.read(), &self.answers.read());
        missing.retain(|question| self.questions.read().contains(question));
        missing
    }

    fn submission(self, answers: &[Answer]) -> Vec<Answer> {
        self.grading.read_value().rubric.rubric.submission(&self.points.read(), answers)
    }

    /// Whether what is on screen is what was last submitted.
    pub fn is_submitted(self) -> bool {
        self.submitted() == Some(self.submission(&self.answers.read()))
    }

    /// The first unanswered question from the place `from` on, else the first required one before it.
    fn first_open(self, from: usize) -> Option<Question> {
        let later =
            self.questions.get().into_iter().skip(from).find(|question| !self.answer_to(question).is_given());
        later.or_else(|| self.missing().into_iter().next())
    }

    fn asks_for_step(self, question: &Question) -> bool {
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

    /// Shows a node, and keeps the question at hand.
    pub fn look_at(self, index: usize) {
        let active = self.active.get();
        self.replay.select(index);
        request_animation_frame(move || self.active.set(active));
    }

    fn place_of(self, question: &Question) -> Option<usize> {
        self.questions.read().iter().position(|other| other == question)
    }

    pub fn move_active(self, by: isize) {
        let questions = self.questions.get();
        let place = self.active.get().and_then(|active| self.place_of(&active)).unwrap_or(questions.len());
        self.activate(questions.get(place.saturating_add_signed(by)).cloned());
    }

    pub fn answer(self, answer: Answer, move_on: bool) {
        let (question, old) = (answer.question.clone(), self.answer_to(&answer.question));
        // A note is undone as a whole, not a letter at a time.
        let is_typing = |from: &Answer| *from == Answer { note: from.note.clone(), ..answer.clone() };
        if !(is_typing(&old) && self.replaced.read_value().last().is_some_and(is_typing)) {
            self.replaced.write_value().push(old);
        }
        self.put(answer);
        if move_on {
            self.activate(self.first_open(self.place_of(&question).map_or(0, |place| place + 1)));
        }
    }

    fn put(self, answer: Answer) {
        answer.clone().put_in(&mut self.answers.write());
        self.send(Save { answers: vec![answer], ..Save::default() });
        self.complaint.set(None);
    }

    fn send(self, change: Save) {
        self.outbox.push(Save { review: self.replay.key, active_ms: self.clock.read(), ..change });
    }

    pub fn undo(self) {
        let Some(old) = self.replaced.write_value().pop() else { return };
        let question = old.question.clone();
        self.put(old);
        self.activate(Some(question).filter(|question| self.place_of(question).is_some()));
    }

    /// Answers the rubric's question about a step, such as the first wrong one, with the selected step.
    pub fn choose_step(self) -> Option<()> {
        let question = self
            .active
            .get()
            .into_iter()
            .chain(self.questions.get())
            .find(|question| self.asks_for_step(question))?;
        self.answer(with_value(self.answer_to(&question), self.replay.step_span()?), true);
        Some(())
    }

    /// Adds the text that is selected in the transcript to the question at hand, or the one just answered.
    pub fn quote(self) {
        let question =
            self.active.get().or_else(|| Some(self.replaced.read_value().last()?.question.clone()));
        let selected = browser::selected_text("#transcript [data-node]").and_then(|(text, node)| {
            Some(Quote {
                span: self.replay.rows.read().get(browser::number_in(&node, "data-node")?)?.id.clone(),
                text,
            })
        });
        let Some((question, quote)) = question.zip(selected) else {
            let how = t!(
                "Open a question, select some text in the transcript, then press Q.",
                "请先打开一个问题，在对话记录中选中文字，再按 Q。"
            );
            return self.complaint.set(Some(how.to_owned()));
        };
        let mut answer = self.answer_to(&question);
        answer.quotes.retain(|other| *other != quote);
        answer.quotes.push(quote);
        match answer.checked(&self.criterion(&question).unwrap_or_default()) {
            Ok(answer) => self.answer(answer, false),
            Err(why) => self.complaint.set(Some(say(&why))),
        }
        self.active.set(Some(question));
    }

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
        let question = t!(
            "Take the mark off, and clear your answers for this step?",
            "要取消标记并清除你对此步的答案吗？"
        );
        if !on && !given.is_empty() && !window().confirm_with_message(question).unwrap_or(false) {
            return;
        }
        self.points.update(|points| {
            points.retain(|other| *other != span);
            points.extend(on.then(|| span.clone()));
            points.sort_by_cached_key(|span| self.replay.index_of(span));
        });
        if on {
            self.follow_step();
        } else {
            given.into_iter().for_each(|answer| {
                self.answer(Answer { question: answer.question, ..Answer::default() }, false)
            });
            self.active.set(self.first_open(0));
        }
        spawn_local(async move {
            if let Err(failure) = mark_step(self.replay.key.trajectory, span, on).await {
                self.complain(&failure);
            }
            untrack(|| self.refresh());
        });
    }

    pub fn is_flagged(self, span: &str) -> bool {
        self.flags.read().iter().any(|flag| flag.span == span && flag.vote != Some(false))
    }

    /// Marks the steps that screening proposes.
    pub fn take_proposals(self) {
        let proposals = self.grading.read_value().proposals.clone();
        self.points.set(proposals.clone());
        self.activate(self.first_open(0));
        spawn_local(async move {
            for span in proposals {
                if let Err(failure) = mark_step(self.replay.key.trajectory, span, true).await {
                    self.complain(&failure);
                }
            }
            untrack(|| self.refresh());
        });
    }

    pub fn complain(self, failure: &CallError) {
        self.complaint.set(Some(say(&failure.error.message)));
    }

    pub fn submit(self) {
        if let Some(question) = self.missing().into_iter().next() {
            self.complaint
                .set(Some(t!("Answer this before you submit.", "请先回答此问题再提交。").to_owned()));
            return self.activate(Some(question));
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
        }
        let labels = self.submission(&saved.answers);
        self.show(saved.answers);
        if let Some(question) = saved.missing.into_iter().next() {
            self.complaint.set(Some(
                t!(
                    "Someone marked another decision point. Answer it, then submit.",
                    "有人新标记了一个决策点，请作答后再提交。"
                )
                .to_owned(),
            ));
            self.activate(Some(question));
        } else if save.submit {
            if !self.is_submitted() {
                let number = self.history.read().last().map_or(1, |last| last.number + 1);
                self.history.write().push(Revision { number, answers: labels });
            }
            self.active.set(None);
            self.open_next();
        } else if save.confirm.is_some() {
            self.open_further();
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
                Err(failure) => self.complain(&failure),
            }
        });
    }
}
