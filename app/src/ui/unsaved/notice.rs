//! Says what is unsaved, and offers the ways to settle it.

use leptos::prelude::*;
use stepmark_model::paths::review::review_path;
use stepmark_model::{Answer, AnswerConflict, ErrorKind, ReviewKey, User, paths};

use super::outbox::{Outbox, Unsaved};
use crate::ui::browser;
use crate::ui::language::say;

/// The review on screen, and its answers.
pub type OnScreen = Option<(ReviewKey, RwSignal<Vec<Answer>>)>;

fn retrying(outbox: Outbox) -> Option<AnyView> {
    let advice = match outbox.trouble.read().as_ref()?.kind {
        ErrorKind::SignedOut => view! {
            {t!("Your sign-in has ended. The answers are kept in this browser. ", "你的登录已失效。答案已保留在此浏览器中。")}
            <a href=paths::accounts::SIGN_IN target="_blank">{t!("Sign in again to save them.", "重新登录即可保存。")}</a>
        }
        .into_any(),
        _ => t!("The server cannot save just now. The answers are kept in this browser, and are being retried.", "服务器暂时无法保存。答案已保留在此浏览器中，正在重试。")
            .into_any(),
    };
    Some(
        view! { <p class="notice trouble" role="alert"><b>{t!("Not saved. ", "未保存。")}</b>{advice}</p> }
            .into_any(),
    )
}

fn refusal(outbox: Outbox, Unsaved { save, refusal, .. }: Unsaved, on_screen: OnScreen) -> Option<AnyView> {
    let (error, key) = (refusal?, save.review);
    let conflict = error.seen.as_deref().and_then(|seen| serde_json::from_str::<AnswerConflict>(seen).ok());
    let outside = format!("{}?rubric={}", review_path(key.trajectory, None, ""), key.rubric_version);
    let path = key.worklist.map_or(outside.clone(), |id| review_path(key.trajectory, Some(id), ""));
    let heading = match on_screen.is_some_and(|(shown, _)| shown == key) {
        true => t!("Not saved.", "未保存。").to_owned(),
        false => tf!(
            "Your answers on trajectory #{id} are not saved.",
            "你对轨迹 #{id} 的答案未保存。",
            id = key.trajectory
        ),
    };
    let save = StoredValue::new(save);
    let choices = match conflict {
        Some(conflict) => {
            let conflict = StoredValue::new(conflict);
            view! {
                <button on:click=move |_| outbox.keep_mine(&save.get_value(), &conflict.get_value())>{t!("Keep mine", "保留我的")}</button>
                <button on:click=move |_| outbox.drop_mine(&save.get_value(), &conflict.get_value())>{t!("Drop mine", "放弃我的")}</button>
            }
            .into_any()
        }
        None => {
            let keep = move |_| {
                let shown = on_screen.filter(|(shown, _)| *shown == key).map(|(_, answers)| answers.get());
                outbox.keep_outside(&save.get_value(), &shown.unwrap_or_default());
                browser::go_to(&outside);
            };
            let is_unwanted =
                key.worklist.is_some() && matches!(error.kind, ErrorKind::Forbidden | ErrorKind::NotFound);
            view! {
                {is_unwanted.then(|| view! { <button on:click=keep>{t!("Keep them as a review outside it", "另存为独立评审")}</button> })}
                <button on:click=move |_| outbox.discard(&save.get_value())>{t!("Discard these answers", "放弃这些答案")}</button>
            }
            .into_any()
        }
    };
    let notice = view! {
        <div class="notice trouble" role="alert">
            <p class="lines refusal" tabindex="0"><a href=path><b>{heading}</b></a> " " {say(&error.message)}</p>
            <div class="row">{choices}</div>
        </div>
    };
    Some(notice.into_any())
}

/// It is empty while all is well.
pub fn notice(outbox: Outbox, on_screen: OnScreen) -> AnyView {
    let refusals =
        move || outbox.unsaved.get().into_iter().map(|each| refusal(outbox, each, on_screen)).collect_view();
    view! { {move || retrying(outbox)} {refusals} }.into_any()
}

/// On every other page, so that answers left in flight are sent wherever the reviewer goes next.
#[island]
pub fn UnsavedAnswers(user: User) -> impl IntoView {
    let outbox = Outbox::new(&user);
    Effect::new(move || untrack(|| outbox.resume()));
    view! { <div class="unsaved stack">{notice(outbox, None)}</div> }
}
