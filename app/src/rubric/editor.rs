//! The rubric editor: a form on the left, and what reviewers will see on the right.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{Keyed, Lang, Phrase, Rubric};

use super::criterion_form::{criterion_form, new_criterion};
use super::preview::preview;
use crate::browser;
use crate::calls::save_rubric;
use crate::language::{lang, name_of, say};

const CONTROLS: &str = ".editor :is(input, select, button)";

/// The rubric being edited. Fields write into it as they are typed in; the form is drawn again only
/// when its shape changes, since that would take the cursor away.
#[derive(Clone, Copy)]
pub struct Draft {
    pub rubric: RwSignal<Rubric>,
    /// The language whose wording the form shows.
    pub side: RwSignal<Lang>,
    shape: Trigger,
}

impl Draft {
    pub fn reshape(self, change: impl FnOnce(&mut Rubric)) {
        let focused =
            browser::find_all(CONTROLS).iter().position(|control| control.matches(":focus") == Ok(true));
        self.rubric.update(change);
        self.shape.notify();
        // The control that had the focus is drawn anew, and the keyboard must not lose its place.
        request_animation_frame(move || {
            if let (Some(place), None) = (focused, browser::find(":focus")) {
                let _ = browser::find_all(CONTROLS).get(place).map(|control| control.focus());
            }
        });
    }

    /// A field for one side of a phrase. The other side shows through while it is empty.
    pub fn wording(
        self,
        label: &'static str,
        place: impl Fn(&mut Rubric) -> &mut Phrase + Copy + 'static,
    ) -> AnyView {
        let side = self.side.get_untracked();
        let mut phrase = place(&mut self.rubric.write_untracked()).clone();
        let (hint, value) = (phrase.get(side).to_owned(), phrase.side_mut(side).clone());
        let edit = move |text| self.rubric.update(|rubric| *place(rubric).side_mut(side) = text);
        view! { <label class="grow">{label}<input value=value placeholder=hint on:input:target=move |event| edit(event.target().value()) /></label> }
            .into_any()
    }
}

#[island]
pub fn RubricEditor(start: Rubric, based_on: Option<i64>) -> impl IntoView {
    let draft =
        Draft { rubric: RwSignal::new(start.clone()), side: RwSignal::new(lang()), shape: Trigger::new() };
    let saved = RwSignal::new(start);
    let refusal = RwSignal::new(None::<String>);
    let faults = Memo::new(move |_| draft.rubric.read().faults());
    let is_changed = move || *draft.rubric.read() != *saved.read();
    Effect::new(move |_| {
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if untrack(is_changed) {
                event.prevent_default();
            }
        })
    });
    let busy = RwSignal::new(false);
    let save = move |_| {
        let rubric = draft.rubric.get();
        busy.set(true);
        spawn_local(async move {
            match save_rubric(based_on, rubric.clone()).await {
                Ok(id) => {
                    saved.set(rubric);
                    browser::go_to(&format!("/rubrics/{id}?saved=true"));
                }
                Err(failure) => refusal.set(Some(say(&failure.error.message))),
            }
            busy.set(false);
        });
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
                    <button on:click=move |_| draft.reshape(|rubric| rubric.criteria.push(new_criterion(rubric)))>{t!("Add a criterion", "添加评分项")}</button>
                </div>
            </div>
            <div class="stack beside">
                <div class="heading">
                    <span class="muted">{t!("Live preview. Try answering it.", "实时预览，可以试着作答。")}</span>
                    <button class="primary" disabled=move || busy.get() || !is_changed() || !faults.read().is_empty() on:click=save>{t!("Save", "保存")}</button>
                </div>
                <ul class="faults" role="list" aria-live="polite">{move || faults.read().iter().map(say).chain(refusal.get()).map(|fault| view! { <li>{fault}</li> }).collect_view()}</ul>
                {preview(draft.rubric)}
            </div>
        </div>
    }
    .into_any()
}
