//! Answers on their way to the server. They wait in browser storage until it has committed them,
//! so a closed tab, a lost connection or an expired sign-in loses none.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{
    Answer, AnswerConflict, Error, ErrorKind, ReviewKey, Role, Save, Saved, Sender, User, UserId,
};

use super::calls::save_answers;
use crate::ui::browser;

pub const RETRY: Duration = Duration::from_secs(2);

/// Whether the same call may succeed later.
pub fn is_temporary(error: &Error) -> bool {
    use ErrorKind::{Internal, SignedOut, Throttled, Unavailable};
    matches!(error.kind, Unavailable | Internal | SignedOut | Throttled)
}

/// A save that the server has not committed.
#[derive(Clone)]
pub struct Unsaved {
    storage_key: String,
    pub save: Save,
    /// Why the server turned it down. It stays until the reviewer has seen why.
    pub refusal: Option<Error>,
}

impl Unsaved {
    /// Whether both are of one review and from one page. Those are sent in order.
    fn is_in_line_with(&self, other: &Save) -> bool {
        self.save.review == other.review && self.save.sender.page == other.sender.page
    }
}

#[derive(Clone, Copy)]
pub struct Outbox {
    reviewer: UserId,
    /// A guest has no review outside a queue or round.
    pub is_guest: bool,
    prefix: StoredValue<String>,
    /// Where storage has the review that was last saved, and its version.
    last_saved_key: StoredValue<String>,
    /// This page, and its latest save.
    sender: StoredValue<Sender>,
    /// The oldest first, with those that other pages have left.
    pub unsaved: RwSignal<Vec<Unsaved>>,
    /// Why the last attempt failed, while it is being retried.
    pub trouble: RwSignal<Option<Error>>,
    sending: StoredValue<bool>,
    /// The last save that the server committed, with its reply.
    pub committed: RwSignal<Option<(Save, Saved)>>,
    /// Fires when the server may hold other answers than the page shows.
    pub outdated: Trigger,
}

impl Outbox {
    pub fn new(user: &User) -> Outbox {
        Outbox {
            reviewer: user.id,
            is_guest: user.role == Role::Guest,
            prefix: StoredValue::new(browser::key_prefix("unsaved", user)),
            last_saved_key: StoredValue::new(browser::key_prefix("saved", user)),
            sender: StoredValue::default(),
            unsaved: RwSignal::default(),
            trouble: RwSignal::default(),
            sending: StoredValue::default(),
            committed: RwSignal::default(),
            outdated: Trigger::new(),
        }
    }

    /// Picks up what earlier pages left unsent. Runs once in the browser.
    pub fn resume(self) {
        self.sender.write_value().page = browser::random_id();
        let keys =
            browser::stored_keys().into_iter().filter(|key| key.starts_with(&*self.prefix.read_value()));
        let read = |storage_key: String| {
            Some(Unsaved { save: browser::stored(&storage_key)?, storage_key, refusal: None })
        };
        let mut left: Vec<Unsaved> = keys.filter_map(read).collect();
        left.sort_by_key(|each| each.save.sender.sequence);
        self.unsaved.set(left);
        self.send();
    }

    /// The page before this one may have finished a save after the server had rendered this one.
    pub fn has_saved_since(self, review: ReviewKey, version: i64) -> bool {
        let last: Option<(ReviewKey, i64)> = browser::stored(&self.last_saved_key.read_value());
        last.is_some_and(|(saved, its_version)| saved == review && its_version > version)
    }

    pub fn has_unsaved(self, review: ReviewKey) -> bool {
        self.unsaved.read().iter().any(|each| each.save.review == review)
    }

    /// The answers to this review that the server has not committed, the oldest first.
    pub fn unsaved_answers(self, review: ReviewKey) -> Vec<Answer> {
        let unsaved = self.unsaved.read();
        unsaved
            .iter()
            .filter(|each| each.save.review == review)
            .flat_map(|each| each.save.answers.clone())
            .collect()
    }

    pub fn is_stuck(self) -> bool {
        self.trouble.read().is_some() || self.unsaved.read().iter().any(|each| each.refusal.is_some())
    }

    /// Under an id of its own, since the server takes each id once.
    fn stored(self, save: Save) -> Unsaved {
        let save = Save { id: browser::random_id(), reviewer: self.reviewer, ..save };
        let storage_key = format!("{}{}", self.prefix.read_value(), save.id);
        browser::store(&storage_key, &save);
        Unsaved { storage_key, save, refusal: None }
    }

    pub fn push(self, mut save: Save) {
        self.sender.update_value(|sender| {
            // By the clock, so that what several pages left is sent in the order in which it was done.
            sender.sequence = (sender.sequence + 1).max(web_sys::js_sys::Date::now() as i64);
            save.sender = sender.clone();
        });
        let last = self.unsaved.read_untracked().iter().rfind(|each| each.is_in_line_with(&save)).cloned();
        // It takes in the edit before it. A submission stays as it was made.
        let replaced = last.filter(|last| !last.save.submit && last.save.confirm.is_none());
        if let Some(Unsaved { save: earlier, .. }) = &replaced {
            let later = std::mem::replace(&mut save.answers, earlier.answers.clone());
            later.into_iter().for_each(|answer| answer.put_in(&mut save.answers));
            save.seen = earlier.seen;
        }
        self.unsaved.write().push(self.stored(save));
        replaced.iter().for_each(|each| self.forget(each));
        self.send();
    }

    /// The oldest that is not refused, nor in line behind one that is.
    fn next(self) -> Option<Unsaved> {
        let unsaved = self.unsaved.read_untracked();
        let is_held = |place: usize| {
            unsaved[..=place]
                .iter()
                .any(|each| each.refusal.is_some() && each.is_in_line_with(&unsaved[place].save))
        };
        (0..unsaved.len()).find(|&place| !is_held(place)).map(|place| unsaved[place].clone())
    }

    fn send(self) {
        if std::mem::replace(&mut self.sending.write_value(), true) {
            return;
        }
        spawn_local(async move {
            while let Some(next) = self.next() {
                match save_answers(next.save.clone()).await.map_err(|failure| failure.error) {
                    Ok(saved) => {
                        browser::store(&self.last_saved_key.read_value(), &(next.save.review, saved.version));
                        self.forget(&next);
                        self.committed.set(Some((next.save, saved)));
                    }
                    Err(error) if is_temporary(&error) => {
                        self.trouble.set(Some(error));
                        set_timeout(move || self.send(), RETRY);
                        break;
                    }
                    Err(error) => {
                        if let Some(own) =
                            self.unsaved.write().iter_mut().find(|each| each.save.id == next.save.id)
                        {
                            own.refusal = Some(error);
                        }
                        self.outdated.notify();
                    }
                }
                self.trouble.set(None);
            }
            self.sending.set_value(false);
        });
    }

    fn forget(self, gone: &Unsaved) {
        browser::unstore(&gone.storage_key);
        self.unsaved.write().retain(|each| each.save.id != gone.save.id);
    }

    /// Changes a refused save and those in line behind it, and sends again what `change` returns.
    fn amend(self, refused: &Save, change: impl Fn(Save) -> Option<Save>) {
        let mut line = self.unsaved.get_untracked();
        line.retain(|each| each.is_in_line_with(refused));
        for each in line {
            let changed = change(each.save.clone()).map(|save| self.stored(save));
            self.unsaved.write().extend(changed);
            self.forget(&each);
        }
        self.outdated.notify();
        self.send();
    }

    pub fn discard(self, refused: &Save) {
        self.amend(refused, |_| None);
    }

    pub fn keep_mine(self, refused: &Save, conflict: &AnswerConflict) {
        self.amend(refused, |mut save| {
            if save.id == refused.id {
                // A submission may clash over a question that it left blank.
                for question in &conflict.questions {
                    question.answer_or_blank(&save.answers).put_in(&mut save.answers);
                }
            }
            save.answers.retain(|answer| !conflict.unfit.contains(&answer.question));
            Some(Save { seen: conflict.seen, wording: Some(conflict.wording.clone()), ..save })
        });
    }

    /// What does not clash is still saved. Nothing is submitted, since the review is no longer what was meant.
    pub fn drop_mine(self, refused: &Save, conflict: &AnswerConflict) {
        self.amend(refused, |mut save| {
            save.answers.retain(|answer| !conflict.questions.contains(&answer.question));
            (!save.answers.is_empty()).then_some(Save { submit: false, confirm: None, ..save })
        });
    }

    /// For answers that a queue or round no longer takes. `shown` are any others of that review.
    pub fn keep_as_standalone_review(self, refused: &Save, shown: &[Answer]) {
        self.amend(refused, |save| {
            let mut answers = shown.to_vec();
            save.answers.iter().for_each(|answer| answer.clone().put_in(&mut answers));
            let review = ReviewKey { worklist: None, ..save.review };
            Some(Save { review, answers, seen: 0, confirm: None, ..save })
        });
    }
}
