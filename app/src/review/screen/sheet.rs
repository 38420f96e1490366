//! The reviewer's answers: what they are, and the ways of changing them.

use std::collections::{HashSet, VecDeque};

use leptos::prelude::*;
use stepmark_model::{Answer, Comment, Criterion, Grading, Question, Quote, Revision, Save, ShownFlag, User};

use super::clock::Clock;
use super::replay::Replay;
use crate::review::calls::Marking;
use crate::rubrics::answering::{AnswerChange, with_value};
use crate::ui::browser;
use crate::ui::calls::CallError;
use crate::ui::language::{lang, say};
use crate::ui::unsaved::outbox::Outbox;

/// Changes of marks that the server does not have yet.
#[derive(Default)]
pub struct UnsentMarks {
    /// The oldest first, which is on its way. Each names its steps.
    pub changes: VecDeque<(Marking, Vec<String>)>,
    /// The server could not be reached, and is being tried again.
    pub are_stuck: bool,
    pub hold_a_submission: bool,
    /// How many it has answered. What was asked before the latest may lack that one.
    pub answered: usize,
}

pub struct TakenProposals {
    pub spans: Vec<String>,
    /// How many changes there were to undo then.
    pub after_changes: usize,
}

#[derive(Clone, Copy)]
pub struct Sheet {
    pub replay: Replay,
    /// As the page was loaded. The parts that change are the signals below.
    pub grading: StoredValue<Grading>,
    pub points: RwSignal<Vec<String>>,
    /// Marked since this review was submitted, and left out of it unless they are among `adopted`.
    pub later_points: RwSignal<Vec<String>>,
    pub adopted: StoredValue<Vec<String>>,
    /// The steps that were marked on this page.
    pub own_marks: StoredValue<Vec<String>>,
    pub unsent_marks: RwSignal<UnsentMarks>,
    pub answers: RwSignal<Vec<Answer>>,
    /// The answers as the server last gave them, and the version of the review that they are.
    pub committed: StoredValue<Vec<Answer>>,
    pub version: StoredValue<i64>,
    pub history: RwSignal<Vec<Revision>>,
    /// Without hindsight, the decision point at which the record stops for now.
    pub horizon: RwSignal<Option<String>>,
    pub comments: RwSignal<Vec<Comment>>,
    pub flags: RwSignal<Vec<ShownFlag>>,
    pub taken_proposals: StoredValue<Option<TakenProposals>>,
    /// What each change replaced, the latest last.
    pub replaced: StoredValue<Vec<Answer>>,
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
        let (later_points, version) =
            (RwSignal::new(grading.later_points.clone()), StoredValue::new(grading.version));
        let committed = StoredValue::new(grading.answers.clone());
        let grading = StoredValue::new(grading);
        let sheet = Sheet {
            replay,
            grading,
            points,
            later_points,
            adopted: StoredValue::default(),
            answers,
            committed,
            own_marks: StoredValue::default(),
            unsent_marks: RwSignal::default(),
            version,
            history,
            horizon,
            comments,
            flags,
            taken_proposals: StoredValue::default(),
            replaced: StoredValue::default(),
            clock,
            questions: Memo::new(move |_| {
                let grading = grading.read_value();
                let mut all =
                    grading.rubric.rubric.questions(&points.read(), &grading.user_turns, &answers.read());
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
            // The last confirmation loads the page again at its step, whose answer is settled.
            if replay.step_span().is_some_and(|span| !sheet.is_confirmed(&span)) {
                sheet.follow_step();
            }
        });
        // Only deliberate moves count. Scrolling or searching past a decision point leaves the question at hand.
        Effect::new(move |ran: Option<()>| {
            replay.arrived.track();
            if ran.is_some() {
                untrack(|| sheet.follow_step());
            }
        });
        sheet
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
        let grading = self.grading.read_value();
        let mut missing =
            grading.rubric.rubric.missing(&self.points.read(), &grading.user_turns, &self.answers.read());
        missing.retain(|question| self.questions.read().contains(question));
        missing
    }

    fn submission(self, answers: &[Answer]) -> Vec<Answer> {
        let grading = self.grading.read_value();
        grading.rubric.rubric.submission(&self.points.read(), &grading.user_turns, answers)
    }

    /// Whether what is on screen is what was last submitted.
    pub fn is_submitted(self) -> bool {
        self.missing().is_empty() && self.submitted() == Some(self.submission(&self.answers.read()))
    }

    pub fn answer(self, AnswerChange { answer, moves_on }: AnswerChange) {
        let (question, old) = (answer.question.clone(), self.answer_to(&answer.question));
        // A note is undone as a whole, not a letter at a time.
        let is_typing = |from: &Answer| *from == Answer { note: from.note.clone(), ..answer.clone() };
        if !(is_typing(&old) && self.replaced.read_value().last().is_some_and(is_typing)) {
            self.replaced.write_value().push(old);
        }
        self.put(answer);
        if moves_on {
            self.activate(self.first_open(self.place_of(&question).map_or(0, |place| place + 1)));
        }
    }

    fn put(self, answer: Answer) {
        answer.clone().put_in(&mut self.answers.write());
        self.send(Save { answers: vec![answer], ..Save::default() });
        self.complaint.set(None);
    }

    pub fn undo(self) {
        let changes = self.replaced.read_value().len();
        let taken = self.taken_proposals.write_value().take_if(|taken| taken.after_changes == changes);
        if let Some(taken) = taken {
            return self.drop_proposals(taken.spans);
        }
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
        self.answer(AnswerChange::moving_on(with_value(self.answer_to(&question), self.replay.step_span()?)));
        Some(())
    }

    /// Adds the text that is selected in the transcript, or in a panel's message, to the question at hand, or the one just answered.
    pub fn quote(self) {
        let question =
            self.active.get().or_else(|| Some(self.replaced.read_value().last()?.question.clone()));
        let selected =
            browser::selected_text(":is(#transcript, #sheet) [data-node]").and_then(|(text, node)| {
                Some(Quote {
                    span: self.replay.rows.read().get(browser::number_in(&node, "data-node")?)?.id.clone(),
                    text,
                })
            });
        let Some((question, quote)) = question.zip(selected) else {
            let how = t!(
                "Open a question, select some text in the transcript or the instructions, then press Q.",
                "请先打开一个问题，在对话记录或指令中选中文字，再按 Q。"
            );
            return self.complaint.set(Some(how.to_owned()));
        };
        let mut answer = self.answer_to(&question);
        answer.quotes.retain(|other| *other != quote);
        answer.quotes.push(quote);
        match answer.checked(&self.criterion(&question).unwrap_or_default()) {
            Ok(answer) => self.answer(AnswerChange::staying(answer)),
            Err(why) => self.complaint.set(Some(say(&why))),
        }
        self.active.set(Some(question));
    }

    pub fn is_flagged(self, span: &str) -> bool {
        self.flags.read().iter().any(|flag| flag.span == span && flag.stands_out())
    }

    pub fn flagged_spans(self) -> HashSet<String> {
        self.flags.read().iter().filter(|flag| flag.stands_out()).map(|flag| flag.span.clone()).collect()
    }

    /// Adds the steps that were marked after this review was submitted.
    pub fn adopt_later_points(self) {
        let later = self.later_points.get();
        self.adopted.write_value().extend(later.clone());
        self.set_points(self.points.get(), later);
        self.activate(self.missing().into_iter().next());
    }

    pub fn set_points(self, mut points: Vec<String>, mut later: Vec<String>) {
        points.extend(later.extract_if(.., |span| self.adopted.read_value().contains(span)));
        points.sort_by_cached_key(|span| self.replay.index_of(span));
        self.points.set(points);
        self.later_points.set(later);
    }

    pub fn complain(self, failure: &CallError) {
        self.complaint.set(Some(say(&failure.error.message)));
    }
}
