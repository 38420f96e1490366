//! The editor's fields. Each shows the value that it was drawn with, and reports changes.

use leptos::prelude::*;
use stepmark_model::{Keyed, Phrase, Rubric, StaleTranslation, yes_and_no};

use super::draft::Draft;
use crate::ui::language::name_of;

#[component]
pub fn SelectInput<T: Keyed, F: Fn(T) + 'static>(
    label: &'static str,
    #[prop(default = T::ALL.to_vec())] choices: Vec<T>,
    chosen: T,
    on_change: F,
) -> AnyView {
    let options = choices.into_iter().map(|value| {
        let selected = value == chosen;
        view! {
            <option value=value.key() selected=selected>
                {name_of(value)}
            </option>
        }
    });
    let choose = move |key: String| {
        if let Some(value) = T::from_key(&key) {
            on_change(value);
        }
    };
    view! {
        <label>
            {label}
            <select on:change:target=move |event| choose(event.target().value())>{options.collect_view()}</select>
        </label>
    }
    .into_any()
}

#[component]
pub fn NumberInput<F: Fn(Option<f64>) + 'static>(
    label: &'static str,
    value: Option<f64>,
    on_change: F,
) -> AnyView {
    view! {
        <label>
            {label}
            <input
                class="short"
                type="number"
                step="any"
                value=value
                on:input:target=move |event| on_change(event.target().value().parse().ok())
            />
        </label>
    }
    .into_any()
}

#[component]
pub fn TickInput<F: Fn(bool) + 'static>(#[prop(into)] label: String, checked: bool, on_change: F) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" checked=checked on:change:target=move |event| on_change(event.target().checked()) />
            {label}
        </label>
    }
    .into_any()
}

#[component]
pub fn KeyInput<F: Fn(String) + 'static>(value: String, on_change: F) -> AnyView {
    view! {
        <label>
            {t!("Key", "键")}
            <input class="medium mono" value=value on:input:target=move |event| on_change(event.target().value()) />
        </label>
    }
    .into_any()
}

/// Buttons that move an entry of a list up or down, or remove it.
#[component]
pub fn ArrangeButtons<T, F>(draft: Draft, index: usize, count: usize, list: F) -> AnyView
where
    T: 'static,
    F: Fn(&mut Rubric) -> &mut Vec<T> + Copy + 'static,
{
    let (is_first, is_last) = (index == 0, index + 1 == count);
    let up = move |_| draft.reshape(|rubric| list(rubric).swap(index, index - 1));
    let down = move |_| draft.reshape(|rubric| list(rubric).swap(index, index + 1));
    let remove = move |_| draft.reshape(|rubric| rubric.remove_from(list, index));
    view! {
        <span class="row arrange">
            <button class="quiet" aria-label=t!("Move up", "上移") disabled=is_first on:click=up>
                "↑"
            </button>
            <button class="quiet" aria-label=t!("Move down", "下移") disabled=is_last on:click=down>
                "↓"
            </button>
            <button class="quiet" aria-label=t!("Remove", "删除") on:click=remove>
                "✕"
            </button>
        </span>
    }
    .into_any()
}

/// One side of the phrase that `place` finds. The other side shows through while it is empty.
#[component]
pub fn WordingInput<F>(draft: Draft, label: &'static str, place: F) -> AnyView
where
    F: Fn(&mut Rubric) -> &mut Phrase + Copy + Send + Sync + 'static,
{
    let side = draft.side.get_untracked();
    let phrase = place(&mut draft.rubric.write_untracked()).clone();
    let (hint, value) = (phrase.get(side).to_owned(), phrase.side(side).to_owned());
    // A copy, since its place in the rubric may be gone before this field is.
    let shown = RwSignal::new(phrase);
    let edit = move |text| {
        draft.rubric.update(|rubric| {
            let phrase = place(rubric);
            // A yes or no that is renamed takes its other language with it.
            if yes_and_no().contains(phrase) {
                *phrase = Phrase::default();
            }
            *phrase.side_mut(side) = text;
            shown.set(phrase.clone());
        })
    };
    let stale = move || draft.stale.read().iter().find(|stale| stale.wording == *shown.read()).cloned();
    view! {
        <div class="grow wording-field">
            <label>
                {label} <input value=value placeholder=hint on:input:target=move |event| edit(event.target().value()) />
            </label>
            {move || stale().map(|stale| view! { <StaleNotice draft stale place /> })}
        </div>
    }
    .into_any()
}

#[component]
fn StaleNotice<F>(draft: Draft, stale: StaleTranslation, place: F) -> AnyView
where
    F: Fn(&mut Rubric) -> &mut Phrase + Copy + 'static,
{
    let lang = stale.lang;
    let text = tf!(
        "The {language} wording may be out of date: “{old}” ",
        "{language}措辞可能已过时：“{old}” ",
        language = name_of(lang),
        old = stale.wording.side(lang)
    );
    let remove = move |_| draft.reshape(|rubric| place(rubric).side_mut(lang).clear());
    let keep = move |_| draft.still_hold.write().push(stale.wording.clone());
    view! {
        <p class="notice caution stale">
            {text} <button class="link" on:click=remove>
                {t!("Remove it", "删除它")}
            </button> " " <button class="link" on:click=keep>
                {t!("It still holds", "仍然适用")}
            </button>
        </p>
    }
    .into_any()
}
