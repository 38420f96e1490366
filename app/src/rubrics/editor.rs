//! The rubric editor: a form on the left, and what reviewers will see on the right.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Keyed, Lang, Rubric};

use super::calls::save_rubric;
use super::criterion_form::{criterion_form, new_criterion};
use super::draft::Draft;
use super::preview::preview;
use crate::ui::browser;
use crate::ui::language::{name_of, say};

#[island]
pub fn RubricEditor(start: Rubric, based_on: Option<i64>) -> impl IntoView {
    let opened = StoredValue::new(start);
    let draft = Draft::new(opened);
    let saved = RwSignal::new(untrack(|| draft.to_save()));
    let refusal = RwSignal::new(None::<Error>);
    let faults = Memo::new(move |_| draft.rubric.read().faults());
    let is_changed = move || draft.to_save() != *saved.read();
    Effect::new(move |_| {
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if untrack(is_changed) {
                event.prevent_default();
            }
        })
    });
    let busy = RwSignal::new(false);
    let save = move |seen: Rubric| {
        let rubric = draft.to_save();
        busy.set(true);
        spawn_local(async move {
            match save_rubric(based_on, seen, rubric.clone()).await {
                Ok(id) => {
                    saved.set(rubric);
                    browser::go_to(&with_query(&paths::rubrics::VERSION.with(id), &[("saved", true)]));
                }
                Err(failure) => refusal.set(Some(failure.error)),
            }
            busy.set(false);
        });
    };
    let refused = move || {
        let error = refusal.get()?;
        let overrule = error.seen.as_deref().and_then(|seen| serde_json::from_str::<Rubric>(seen).ok()).map(|seen| {
            view! {
                <div class="row">
                    <button disabled=move || busy.get() on:click=move |_| save(seen.clone())>{t!("Keep mine", "保留我的")}</button>
                    <a href=paths::rubrics::LIST target="_blank">{t!("See what is saved, in a new tab", "在新标签页查看已保存的内容")}</a>
                </div>
            }
        });
        Some(
            view! { <div class="notice trouble" role="alert"><p class="lines refusal" tabindex="0">{say(&error.message)}</p>{overrule}</div> },
        )
    };
    let side_button = |&side: &Lang| {
        view! { <button aria-pressed=move || (draft.side.get() == side).to_string() on:click=move |_| draft.side.set(side)>{name_of(side)}</button> }
    };
    let form = move || {
        draft.shape.track();
        draft.side.track();
        let count = draft.rubric.read_untracked().criteria.len();
        view! {
            <div class="row">{draft.wording(t!("Rubric name", "评分标准名称"), |rubric| &mut rubric.name)}</div>
            {(0..count).map(|index| criterion_form(draft, index)).collect_view()}
        }
    };
    view! {
        <div class="editor">
            <div class="stack">
                <div class="row">
                    <span class="muted">{t!("Wording in", "编辑的语言")}</span>
                    {Lang::ALL.iter().map(side_button).collect_view()}
                    <span class="muted">{t!("One language is enough; readers of the other then see it too.", "只填一种语言即可，另一种语言的读者也会看到它。")}</span>
                </div>
                {form}
                <div>
                    <button on:click=move |_| draft.reshape(|rubric| rubric.criteria.push(new_criterion(rubric, draft.side.get())))>{t!("Add a criterion", "添加评分项")}</button>
                </div>
            </div>
            <div class="stack beside">
                <div class="heading">
                    <span class="muted">{t!("Live preview. Try answering it.", "实时预览，可以试着作答。")}</span>
                    <button class="primary" disabled=move || busy.get() || !is_changed() || !faults.read().is_empty() on:click=move |_| save(opened.get_value())>{t!("Save", "保存")}</button>
                </div>
                <ul class="faults" role="list" aria-live="polite">{move || faults.read().iter().map(say).map(|fault| view! { <li>{fault}</li> }).collect_view()}</ul>
                {refused}
                {preview(Signal::derive(move || draft.to_save()))}
            </div>
        </div>
    }
    .into_any()
}
