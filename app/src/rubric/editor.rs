//! The rubric editor: a form on the left, and what reviewers will see on the right.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Criterion, Error, Keyed, Lang, Phrase, Rubric, StaleTranslation, yes_and_no};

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
    /// The translations that may be out of date, less those that the lead has said still hold.
    stale: Memo<Vec<StaleTranslation>>,
    still_hold: RwSignal<Vec<Phrase>>,
    /// What a change of scale had no use for, until the scale changes back.
    pub set_aside: StoredValue<Vec<Criterion>>,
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
        place: impl Fn(&mut Rubric) -> &mut Phrase + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let side = self.side.get_untracked();
        let phrase = place(&mut self.rubric.write_untracked()).clone();
        let (hint, value) = (phrase.get(side).to_owned(), phrase.side(side).to_owned());
        // A copy, since its place in the rubric may be gone before this field is.
        let shown = RwSignal::new(phrase);
        let edit = move |text| {
            self.rubric.update(|rubric| {
                let phrase = place(rubric);
                // A yes or no that is renamed takes its other language with it.
                if yes_and_no().contains(phrase) {
                    *phrase = Phrase::default();
                }
                *phrase.side_mut(side) = text;
                shown.set(phrase.clone());
            })
        };
        let warning = move || {
            let stale = self.stale.read().iter().find(|stale| stale.wording == *shown.read())?.clone();
            let (lang, old) = (stale.lang, stale.wording.side(stale.lang));
            Some(view! {
                <p class="notice caution stale">
                    {tf!("The {language} wording may be out of date: “{old}” ", "{language}措辞可能已过时：“{old}” ", language = name_of(lang))}
                    <button class="link" on:click=move |_| self.reshape(|rubric| place(rubric).side_mut(lang).clear())>{t!("Remove it", "删除它")}</button> " "
                    <button class="link" on:click=move |_| self.still_hold.write().push(shown.get())>{t!("It still holds", "仍然适用")}</button>
                </p>
            })
        };
        view! {
            <div class="grow wording-field">
                <label>{label}<input value=value placeholder=hint on:input:target=move |event| edit(event.target().value()) /></label>
                {warning}
            </div>
        }
        .into_any()
    }

    fn to_save(self) -> Rubric {
        let mut rubric = Rubric { stale: self.stale.get(), ..self.rubric.get() };
        rubric.tidy_stale_marks();
        rubric
    }
}

#[island]
pub fn RubricEditor(start: Rubric, based_on: Option<i64>) -> impl IntoView {
    let (rubric, still_hold) = (RwSignal::new(start.clone()), RwSignal::new(Vec::<Phrase>::new()));
    let opened = StoredValue::new(start);
    let stale = Memo::new(move |_| {
        let mut stale = rubric.read().stale_since(&opened.read_value());
        stale.retain(|stale| !still_hold.read().contains(&stale.wording));
        stale
    });
    let draft = Draft {
        rubric,
        side: RwSignal::new(lang()),
        shape: Trigger::new(),
        stale,
        still_hold,
        set_aside: StoredValue::default(),
    };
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
