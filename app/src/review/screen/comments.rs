//! The thread of comments on the selected step.

use std::collections::HashMap;

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{Comment, MAX_NOTE, User};

use super::replay::Replay;
use super::sheet::Sheet;
use crate::review::calls::{add_comment, delete_comment};
use crate::ui::browser;

pub fn comments(replay: Replay, sheet: Sheet, user: &User) -> AnyView {
    let reader = user.id;
    let here = Memo::new(move |_| replay.step_span());
    // By step, so that moving on never posts a half-written comment to another.
    let drafts = RwSignal::new(HashMap::<String, String>::new());
    // They wait in browser storage, so that leaving the page loses none.
    let prefix =
        StoredValue::new(format!("{}{}.", browser::key_prefix("comment", user), replay.key.trajectory));
    Effect::new(move || {
        let read =
            |key: String| Some((key.strip_prefix(&*prefix.read_value())?.to_owned(), browser::stored(&key)?));
        drafts.set(browser::stored_keys().into_iter().filter_map(read).collect());
    });
    let set_draft = move |span: String, text: String| {
        let key = format!("{}{span}", prefix.read_value());
        if text.is_empty() {
            browser::unstore(&key)
        } else {
            browser::store(&key, &text)
        }
        drafts.write().insert(span, text);
    };
    let draft = move || here.get().and_then(|span| drafts.read().get(&span).cloned()).unwrap_or_default();
    let posting = RwSignal::new(false);
    let post = move || {
        let (Some(span), text) = (here.get(), draft()) else { return };
        if text.trim().is_empty() || std::mem::replace(&mut *posting.write(), true) {
            return;
        }
        spawn_local(async move {
            match add_comment(replay.key.trajectory, span.clone(), text).await {
                Ok(all) => {
                    sheet.comments.set(all);
                    set_draft(span, String::new());
                    browser::blur();
                }
                Err(failure) => sheet.complain(&failure),
            }
            posting.set(false);
        });
    };
    let remove = move |id: i64| {
        spawn_local(async move {
            match delete_comment(id).await {
                Ok(()) => sheet.comments.write().retain(|comment| comment.id != id),
                Err(failure) => sheet.complain(&failure),
            }
        })
    };
    let comment = move |Comment { id, author_id, author, text, .. }: Comment| {
        let delete = (author_id == reader).then(
            || view! { <button class="link" on:click=move |_| remove(id)>{t!("Delete", "删除")}</button> },
        );
        view! { <li><p class="heading"><b class="clip">{author}</b>{delete}</p><p class="lines">{text}</p></li> }
    };
    let thread = move || {
        let own =
            sheet.comments.get().into_iter().filter(|comment| Some(&comment.span) == here.read().as_ref());
        own.map(comment).collect_view()
    };
    let elsewhere = move || {
        let mut steps: Vec<u32> =
            sheet.comments.read().iter().filter_map(|comment| replay.step_of(&comment.span)).collect();
        steps.sort_unstable();
        let link = |same: &[u32]| {
            let step = same[0];
            let label = tf!("Step {step} ({n})", "第 {step} 步（{n}）", n = same.len());
            view! { <button class="link" on:click=move |_| replay.go_to_step(step as usize)>{label}</button> }
        };
        steps.chunk_by(u32::eq).map(link).collect_view()
    };
    let unposted = move || {
        let drafts = drafts.read();
        let elsewhere = drafts
            .iter()
            .filter(|(span, text)| !text.trim().is_empty() && here.read().as_ref() != Some(span));
        let mut steps: Vec<u32> = elsewhere.filter_map(|(span, _)| replay.step_of(span)).collect();
        steps.sort_unstable();
        let link = |step: u32| view! { <button class="link" on:click=move |_| replay.go_to_step(step as usize)>{tf!("Step {step} (not posted)", "第 {step} 步（未发表）")}</button> };
        steps.into_iter().map(link).collect_view()
    };
    let is_blind = sheet.grading.read_value().is_blind;
    view! {
        <section class="comments" aria-label=t!("Comments", "评论")>
            <h2>{move || tf!("Comments on step {step}", "第 {step} 步的评论", step = replay.step())}</h2>
            <ul>{thread}</ul>
            <textarea id="comment" rows="1" maxlength=MAX_NOTE aria-label=t!("Comment", "评论")
                placeholder=t!("Comment (C), Ctrl+Enter to post", "评论（C），按 Ctrl+Enter 发表")
                disabled=move || here.read().is_none()
                prop:value=draft
                on:input:target=move |event| here.get().into_iter().for_each(|span| set_draft(span, event.target().value()))
                on:keydown=move |event| if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) { post() }
            ></textarea>
            <Show when=move || !draft().trim().is_empty()><button on:click=move |_| post()>{t!("Post", "发表")}</button></Show>
            <p class="row">{elsewhere} {unposted}</p>
            {is_blind.then(|| view! { <p class="muted">{t!("While the review is blind, each of you sees only their own comments.", "盲评期间，每个人只能看到自己的评论。")}</p> })}
        </section>
    }
    .into_any()
}
