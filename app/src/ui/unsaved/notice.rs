//! Says what is unsaved, and offers the ways to settle it.

use leptos::prelude::*;
use stepmark_model::paths::review::review_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Answer, AnswerConflict, Error, ErrorKind, ReviewKey, Save, User};

use super::outbox::{Outbox, Unsaved};
use crate::ui::browser;
use crate::ui::language::say;

/// The review on screen, and its answers.
#[derive(Clone, Copy)]
pub struct OnScreen {
    pub review: ReviewKey,
    pub answers: RwSignal<Vec<Answer>>,
}

/// On every other page, so that answers left in flight are sent wherever the reviewer goes next.
#[island]
pub fn UnsavedAnswers(user: User) -> impl IntoView {
    let outbox = Outbox::new(&user);
    Effect::new(move || untrack(|| outbox.resume()));
    view! {
        <div class="unsaved stack">
            <UnsavedNotices outbox />
        </div>
    }
    .into_any()
}

/// It is empty while all is well.
#[component]
pub fn UnsavedNotices(outbox: Outbox, #[prop(optional)] on_screen: Option<OnScreen>) -> AnyView {
    let retrying = move || outbox.trouble.get().map(|error| view! { <RetryNotice cause=error.kind /> });
    let refusals = move || {
        let notices = outbox.unsaved.get().into_iter().map(|Unsaved { save, refusal, .. }| {
            refusal.map(|error| view! { <RefusalNotice outbox save error on_screen /> })
        });
        notices.collect_view()
    };
    view! {
        {retrying}
        {refusals}
    }
    .into_any()
}

#[component]
fn RetryNotice(cause: ErrorKind) -> AnyView {
    let advice = if cause == ErrorKind::SignedOut {
        let why = t!(
            "Your sign-in has ended. The answers are kept in this browser. ",
            "你的登录已失效。答案已保留在此浏览器中。"
        );
        let sign_in = t!("Sign in again to save them.", "重新登录即可保存。");
        view! {
            {why}
            <a href=paths::accounts::SIGN_IN target="_blank">
                {sign_in}
            </a>
        }
        .into_any()
    } else {
        let why = t!(
            "The server cannot save just now. The answers are kept in this browser, and are being retried.",
            "服务器暂时无法保存。答案已保留在此浏览器中，正在重试。"
        );
        why.into_any()
    };
    view! {
        <p class="notice trouble" role="alert">
            <b>{t!("Not saved. ", "未保存。")}</b>
            {advice}
        </p>
    }
    .into_any()
}

/// The review of the same trajectory and rubric, outside any queue or round.
fn standalone_review_path(review: ReviewKey) -> String {
    with_query(&review_path(review.trajectory, None, ""), &[("rubric", review.rubric_version)])
}

#[component]
fn RefusalNotice(outbox: Outbox, save: Save, error: Error, on_screen: Option<OnScreen>) -> AnyView {
    let review = save.review;
    let on_screen = on_screen.filter(|on_screen| on_screen.review == review);
    let path = match review.worklist {
        Some(worklist) => review_path(review.trajectory, Some(worklist), ""),
        None => standalone_review_path(review),
    };
    let heading = if on_screen.is_some() {
        t!("Not saved.", "未保存。").to_owned()
    } else {
        let id = review.trajectory;
        tf!("Your answers on trajectory #{id} are not saved.", "你对轨迹 #{id} 的答案未保存。")
    };
    let conflict = error.seen.as_deref().and_then(|seen| serde_json::from_str::<AnswerConflict>(seen).ok());
    let choices = match conflict {
        Some(conflict) => view! { <ConflictChoices outbox save conflict /> }.into_any(),
        None => view! { <RefusalChoices outbox save cause=error.kind on_screen /> }.into_any(),
    };
    view! {
        <div class="notice trouble" role="alert">
            <p class="lines refusal" tabindex="0">
                <a href=path>
                    <b>{heading}</b>
                </a>
                " "
                {say(&error.message)}
            </p>
            <div class="row">{choices}</div>
        </div>
    }
    .into_any()
}

#[component]
fn ConflictChoices(outbox: Outbox, save: Save, conflict: AnswerConflict) -> AnyView {
    let (save, conflict) = (StoredValue::new(save), StoredValue::new(conflict));
    let keep_mine = move |_| outbox.keep_mine(&save.get_value(), &conflict.get_value());
    let drop_mine = move |_| outbox.drop_mine(&save.get_value(), &conflict.get_value());
    view! {
        <button on:click=keep_mine>{t!("Keep mine", "保留我的")}</button>
        <button on:click=drop_mine>{t!("Drop mine", "放弃我的")}</button>
    }
    .into_any()
}

/// `on_screen` is given only if it is the refused review.
#[component]
fn RefusalChoices(outbox: Outbox, save: Save, cause: ErrorKind, on_screen: Option<OnScreen>) -> AnyView {
    let (review, save) = (save.review, StoredValue::new(save));
    let is_unwanted =
        review.worklist.is_some() && matches!(cause, ErrorKind::Forbidden | ErrorKind::NotFound);
    let keep_as_standalone_review = (is_unwanted && !outbox.is_guest).then(|| {
        let keep = move |_| {
            let shown = on_screen.map(|on_screen| on_screen.answers.get()).unwrap_or_default();
            outbox.keep_as_standalone_review(&save.get_value(), &shown);
            browser::go_to(&standalone_review_path(review));
        };
        view! { <button on:click=keep>{t!("Keep them as a review outside it", "另存为独立评审")}</button> }
    });
    let discard = move |_| outbox.discard(&save.get_value());
    view! {
        {keep_as_standalone_review}
        <button on:click=discard>{t!("Discard these answers", "放弃这些答案")}</button>
    }
    .into_any()
}
