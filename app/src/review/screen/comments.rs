//! The thread of comments on the selected step.

use std::collections::HashMap;

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{Comment, MAX_NOTE, TrajectoryId, User, UserId};

use super::replay::Replay;
use super::sheet::Sheet;
use crate::review::calls::{add_comment, delete_comment};
use crate::ui::browser;

/// Comments that are not posted yet. They wait in browser storage, so that leaving the page loses none.
#[derive(Clone, Copy)]
struct Drafts {
    /// By the step's span id, so that moving on never posts a half-written comment to another.
    texts: RwSignal<HashMap<String, String>>,
    prefix: StoredValue<String>,
}

impl Drafts {
    fn new(user: &User, trajectory: TrajectoryId) -> Drafts {
        let prefix = StoredValue::new(format!("{}{trajectory}.", browser::key_prefix("comment", user)));
        let texts = RwSignal::default();
        Effect::new(move || {
            let read = |key: String| {
                Some((key.strip_prefix(&*prefix.read_value())?.to_owned(), browser::stored(&key)?))
            };
            texts.set(browser::stored_keys().into_iter().filter_map(read).collect());
        });
        Drafts { texts, prefix }
    }

    fn set(self, span: String, text: String) {
        let key = format!("{}{span}", self.prefix.read_value());
        if text.is_empty() {
            browser::unstore(&key)
        } else {
            browser::store(&key, &text)
        }
        self.texts.write().insert(span, text);
    }
}

#[component]
pub fn Comments(replay: Replay, sheet: Sheet, user: User) -> AnyView {
    let here = Memo::new(move |_| replay.step_span());
    let (drafts, reader) = (Drafts::new(&user, replay.key.trajectory), user.id);
    let thread = move || {
        let comments = sheet.comments.get().into_iter();
        let comments = comments.filter(|comment| Some(&comment.span) == here.read().as_ref());
        comments.map(|comment| view! { <CommentItem sheet comment reader /> }).collect_view()
    };
    let blind_note = sheet.grading.read_value().is_blind.then(|| {
        let text = t!(
            "While the review is blind, each of you sees only their own comments.",
            "盲评期间，每个人只能看到自己的评论。"
        );
        view! { <p class="muted">{text}</p> }
    });
    view! {
        <section class="comments" hidden=move || replay.steps.read().is_empty() aria-label=t!("Comments", "评论")>
            <h2>{move || tf!("Comments on step {step}", "第 {step} 步的评论", step = replay.step())}</h2>
            <ul>{thread}</ul>
            <CommentField sheet drafts here />
            <CommentedSteps replay sheet drafts here />
            {blind_note}
        </section>
    }
    .into_any()
}

#[component]
fn CommentItem(sheet: Sheet, comment: Comment, reader: UserId) -> AnyView {
    let Comment { id, author_id, author, text, .. } = comment;
    let remove = move |_| {
        spawn_local(async move {
            match delete_comment(id).await {
                Ok(()) => sheet.comments.write().retain(|comment| comment.id != id),
                Err(failure) => sheet.complain(&failure),
            }
        })
    };
    let delete = (author_id == reader).then(|| {
        view! {
            <button class="link" on:click=remove>
                {t!("Delete", "删除")}
            </button>
        }
    });
    view! {
        <li>
            <p class="heading">
                <b class="clip">{author}</b>
                {delete}
            </p>
            <p class="lines">{text}</p>
        </li>
    }
    .into_any()
}

/// `here` is the span id of the selected step.
#[component]
fn CommentField(sheet: Sheet, drafts: Drafts, here: Memo<Option<String>>) -> AnyView {
    let draft =
        move || here.get().and_then(|span| drafts.texts.read().get(&span).cloned()).unwrap_or_default();
    let edit = move |text| {
        if let Some(span) = here.get() {
            drafts.set(span, text);
        }
    };
    let is_posting = RwSignal::new(false);
    let post = move || {
        let (Some(span), text) = (here.get(), draft()) else { return };
        if text.trim().is_empty() || is_posting.get() {
            return;
        }
        is_posting.set(true);
        spawn_local(async move {
            match add_comment(sheet.replay.key.trajectory, span.clone(), text).await {
                Ok(all) => {
                    sheet.comments.set(all);
                    drafts.set(span, String::new());
                    browser::blur();
                }
                Err(failure) => sheet.complain(&failure),
            }
            is_posting.set(false);
        });
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            post();
        }
    };
    view! {
        <textarea
            id="comment"
            rows="1"
            maxlength=MAX_NOTE
            aria-label=t!("Comment", "评论")
            placeholder=t!("Comment (C), Ctrl+Enter to post", "评论（C），按 Ctrl+Enter 发表")
            disabled=move || here.read().is_none()
            prop:value=draft
            on:input:target=move |event| edit(event.target().value())
            on:keydown=on_key
        ></textarea>
        <Show when=move || !draft().trim().is_empty()>
            <button on:click=move |_| post()>{t!("Post", "发表")}</button>
        </Show>
    }
    .into_any()
}

/// Leads to the steps that have comments, and to the others that have a draft.
#[component]
fn CommentedSteps(replay: Replay, sheet: Sheet, drafts: Drafts, here: Memo<Option<String>>) -> AnyView {
    let posted = move || {
        let mut steps: Vec<u32> =
            sheet.comments.read().iter().filter_map(|comment| replay.step_of(&comment.span)).collect();
        steps.sort_unstable();
        let buttons = steps.chunk_by(u32::eq).map(|same| {
            let step = same[0];
            let label = tf!("Step {step} ({n})", "第 {step} 步（{n}）", n = same.len());
            view! { <GoToStep replay step label /> }
        });
        buttons.collect_view()
    };
    let unposted = move || {
        let texts = drafts.texts.read();
        let elsewhere =
            texts.iter().filter(|(span, text)| !text.trim().is_empty() && here.read().as_ref() != Some(span));
        let mut steps: Vec<u32> = elsewhere.filter_map(|(span, _)| replay.step_of(span)).collect();
        steps.sort_unstable();
        let buttons = steps.into_iter().map(|step| {
            let label = tf!("Step {step} (not posted)", "第 {step} 步（未发表）");
            view! { <GoToStep replay step label /> }
        });
        buttons.collect_view()
    };
    view! { <p class="row">{posted} {unposted}</p> }.into_any()
}

#[component]
fn GoToStep(replay: Replay, step: u32, label: String) -> AnyView {
    let go = move |_| replay.go_to_step(step as usize);
    view! {
        <button class="link" on:click=go>
            {label}
        </button>
    }
    .into_any()
}
