//! Answers on their way to the server. They wait in browser storage until it has committed them,
//! so a closed tab, a lost connection or an expired sign-in loses none.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{Error, ErrorKind, ReviewKey, Save, Saved, User, review_path};

use crate::browser;
use crate::calls::save_answers;
use crate::language::say;

const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Outbox {
    reviewer: i64,
    /// The start of this person's storage keys. Their account's age tells one database from another.
    prefix: StoredValue<String>,
    /// At most one save per review: a newer one holds all that the older held, under a new id.
    waiting: RwSignal<Vec<Save>>,
    /// Saves that the server turned down for good. They stay until the reviewer has seen why.
    refused: RwSignal<Vec<(Save, Error)>>,
    /// Why the last attempt failed, while it is being retried.
    trouble: RwSignal<Option<Error>>,
    sending: StoredValue<bool>,
    /// The last save that the server committed, with its reply.
    pub committed: RwSignal<Option<(Save, Saved)>>,
}

impl Outbox {
    pub fn new(user: &User) -> Outbox {
        Outbox {
            reviewer: user.id,
            prefix: StoredValue::new(format!("stepmark.unsaved.{}.{}.", user.id, user.created_at)),
            waiting: RwSignal::default(),
            refused: RwSignal::default(),
            trouble: RwSignal::default(),
            sending: StoredValue::default(),
            committed: RwSignal::default(),
        }
    }

    fn storage_key(self, review: ReviewKey) -> String {
        format!(
            "{}{}.{}.{}",
            self.prefix.get_value(),
            review.trajectory,
            review.rubric_version,
            review.worklist.unwrap_or(0)
        )
    }

    /// Picks up what earlier pages left unsent.
    pub fn resume(self) {
        let keys =
            browser::stored_keys().into_iter().filter(|key| key.starts_with(&*self.prefix.read_value()));
        self.waiting.set(keys.filter_map(|key| browser::stored(&key)).collect());
        self.send();
    }

    /// The save of this review that the server has not committed, if any.
    pub fn unsaved(self, review: ReviewKey) -> Option<Save> {
        let (waiting, refused) = (self.waiting.read(), self.refused.read());
        waiting.iter().chain(refused.iter().map(|(save, _)| save)).find(|save| save.review == review).cloned()
    }

    pub fn is_stuck(self) -> bool {
        self.trouble.read().is_some() || !self.refused.read().is_empty()
    }

    /// Sends `change`, under an id of its own, with whatever is still unsaved of its review.
    pub fn push(self, change: Save) {
        let review = change.review;
        // Another tab may have left answers to the same review.
        let earlier = browser::stored::<Save>(&self.storage_key(review))
            .into_iter()
            .chain(untrack(|| self.unsaved(review)));
        let mut answers = Vec::new();
        earlier
            .flat_map(|save| save.answers)
            .chain(change.answers)
            .for_each(|answer| answer.put_in(&mut answers));
        let save = Save { id: browser::random_id(), reviewer: self.reviewer, answers, ..change };
        browser::store(&self.storage_key(review), &save);
        self.refused.write().retain(|(other, _)| other.review != review);
        self.waiting.update(|waiting| {
            waiting.retain(|other| other.review != review);
            waiting.push(save);
        });
        self.send();
    }

    fn send(self) {
        if std::mem::replace(&mut self.sending.write_value(), true) {
            return;
        }
        spawn_local(async move {
            while let Some(save) = self.waiting.with_untracked(|waiting| waiting.first().cloned()) {
                match save_answers(save.clone()).await.map_err(|failure| failure.error) {
                    Ok(saved) => {
                        self.forget(&save);
                        self.committed.set(Some((save, saved)));
                    }
                    Err(error)
                        if matches!(
                            error.kind,
                            ErrorKind::Unavailable | ErrorKind::SignedOut | ErrorKind::Throttled
                        ) =>
                    {
                        self.trouble.set(Some(error));
                        set_timeout(move || self.send(), RETRY);
                        break;
                    }
                    Err(error) => {
                        self.waiting.write().retain(|other| other.id != save.id);
                        self.refused.write().push((save, error));
                    }
                }
                self.trouble.set(None);
            }
            self.sending.set_value(false);
        });
    }

    fn forget(self, save: &Save) {
        let key = self.storage_key(save.review);
        if browser::stored::<Save>(&key).is_some_and(|stored| stored.id == save.id) {
            browser::unstore(&key);
        }
        self.waiting.write().retain(|other| other.id != save.id);
        self.refused.write().retain(|(other, _)| other.id != save.id);
    }

    /// Says what is unsaved and what to do about it. It is empty while all is well.
    pub fn notice(self) -> AnyView {
        let retrying = move || {
            let advice = match self.trouble.read().as_ref()?.kind {
                ErrorKind::SignedOut => view! {
                    {t!("Your sign-in has ended. The answers are kept in this browser. ", "你的登录已失效。答案已保留在此浏览器中。")}
                    <a href="/sign-in" target="_blank">{t!("Sign in again to save them.", "重新登录即可保存。")}</a>
                }
                .into_any(),
                _ => t!("The server cannot save just now. The answers are kept in this browser, and are being retried.", "服务器暂时无法保存。答案已保留在此浏览器中，正在重试。")
                    .into_any(),
            };
            Some(
                view! { <p class="notice trouble" role="alert"><b>{t!("Not saved. ", "未保存。")}</b>{advice}</p> },
            )
        };
        let refusal = move |(save, error): (Save, Error)| {
            view! {
                <p class="notice trouble" role="alert">
                    <a href=review_path(save.review.trajectory, save.review.worklist, "")><b>{t!("Not saved.", "未保存。")}</b></a>
                    " " {say(&error.message)} " "
                    <button on:click=move |_| self.forget(&save)>{t!("Discard these answers", "放弃这些答案")}</button>
                </p>
            }
        };
        view! { {retrying} {move || self.refused.get().into_iter().map(refusal).collect_view()} }.into_any()
    }
}

/// On every other page, so that answers left in flight are sent wherever the reviewer goes next.
#[island]
pub fn UnsavedAnswers(user: User) -> impl IntoView {
    let outbox = Outbox::new(&user);
    Effect::new(move || untrack(|| outbox.resume()));
    view! { <div class="unsaved">{outbox.notice()}</div> }
}
