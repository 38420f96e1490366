//! The rubric editor: a form on the left, and what reviewers will see on the right.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Keyed, Lang, Rubric, RubricVersionId};

use super::calls::save_rubric;
use super::criterion_form::CriterionForm;
use super::draft::Draft;
use super::fields::WordingInput;
use super::preview::Preview;
use crate::ui::browser;
use crate::ui::language::{name_of, say};

#[island]
pub fn RubricEditor(start: Rubric, based_on: Option<RubricVersionId>) -> impl IntoView {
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
    let save = Callback::new(move |seen: Rubric| {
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
    });
    let cannot_save = move || busy.get() || !is_changed() || !faults.read().is_empty();
    let form = move || {
        draft.shape.track();
        draft.side.track();
        view! { <RubricForm draft /> }
    };
    let fault_items =
        move || faults.read().iter().map(|fault| view! { <li>{say(fault)}</li> }).collect_view();
    view! {
        <div class="editor">
            <div class="stack">
                <SideSwitch side=draft.side />
                {form}
                <div>
                    <button on:click=move |_| draft.add_criterion()>{t!("Add a criterion", "添加评分项")}</button>
                </div>
            </div>
            <div class="stack beside">
                <div class="heading">
                    <span class="muted">
                        {t!("Live preview. Try answering it.", "实时预览，可以试着作答。")}
                    </span>
                    <button class="primary" disabled=cannot_save on:click=move |_| save.run(opened.get_value())>
                        {t!("Save", "保存")}
                    </button>
                </div>
                <ul class="faults" role="list" aria-live="polite">
                    {fault_items}
                </ul>
                {move || refusal.get().map(|error| view! { <RefusalNotice error busy save /> })}
                <Preview written=Signal::derive(move || draft.to_save()) />
            </div>
        </div>
    }
    .into_any()
}

/// Chooses the language whose wording the form shows.
#[component]
fn SideSwitch(side: RwSignal<Lang>) -> AnyView {
    let buttons = Lang::ALL.iter().map(|&lang| {
        let is_pressed = move || (side.get() == lang).to_string();
        view! {
            <button aria-pressed=is_pressed on:click=move |_| side.set(lang)>
                {name_of(lang)}
            </button>
        }
    });
    let advice = t!(
        "One language is enough; readers of the other then see it too.",
        "只填一种语言即可，另一种语言的读者也会看到它。"
    );
    view! {
        <div class="row">
            <span class="muted">{t!("Wording in", "编辑的语言")}</span>
            {buttons.collect_view()}
            <span class="muted">{advice}</span>
        </div>
    }
    .into_any()
}

#[component]
fn RubricForm(draft: Draft) -> AnyView {
    let count = draft.rubric.read_untracked().criteria.len();
    view! {
        <div class="row">
            <WordingInput draft label=t!("Rubric name", "评分标准名称") place=|rubric| &mut rubric.name />
        </div>
        {(0..count).map(|index| view! { <CriterionForm draft index /> }).collect_view()}
    }
    .into_any()
}

/// `save` is given the version that the lead has seen.
#[component]
fn RefusalNotice(error: Error, busy: RwSignal<bool>, save: Callback<Rubric>) -> AnyView {
    let theirs = error.seen.as_deref().and_then(|seen| serde_json::from_str::<Rubric>(seen).ok());
    let overrule = theirs.map(|theirs| {
        view! {
            <div class="row">
                <button disabled=move || busy.get() on:click=move |_| save.run(theirs.clone())>
                    {t!("Keep mine", "保留我的")}
                </button>
                <a href=paths::rubrics::LIST target="_blank">
                    {t!("See what is saved, in a new tab", "在新标签页查看已保存的内容")}
                </a>
            </div>
        }
    });
    view! {
        <div class="notice trouble" role="alert">
            <p class="lines refusal" tabindex="0">
                {say(&error.message)}
            </p>
            {overrule}
        </div>
    }
    .into_any()
}
