//! The rubric while it is being edited.

use leptos::prelude::*;
use stepmark_model::{Criterion, Lang, Phrase, Rubric, StaleTranslation, yes_and_no};

use crate::ui::browser;
use crate::ui::language::{lang, name_of};

const CONTROLS: &str = ".editor :is(input, select, button)";

/// The rubric being edited. Fields write into it as they are typed in; the form is drawn again only
/// when its shape changes, since that would take the cursor away.
#[derive(Clone, Copy)]
pub struct Draft {
    pub rubric: RwSignal<Rubric>,
    /// The language whose wording the form shows.
    pub side: RwSignal<Lang>,
    pub shape: Trigger,
    /// The translations that may be out of date, less those that the lead has said still hold.
    stale: Memo<Vec<StaleTranslation>>,
    still_hold: RwSignal<Vec<Phrase>>,
    /// What a change of scale had no use for, until the scale changes back.
    pub set_aside: StoredValue<Vec<Criterion>>,
}

impl Draft {
    pub fn new(opened: StoredValue<Rubric>) -> Draft {
        let (rubric, still_hold) = (RwSignal::new(opened.get_value()), RwSignal::new(Vec::<Phrase>::new()));
        let stale = Memo::new(move |_| {
            let mut stale = rubric.read().stale_since(&opened.read_value());
            stale.retain(|stale| !still_hold.read().contains(&stale.wording));
            stale
        });
        Draft {
            rubric,
            side: RwSignal::new(lang()),
            shape: Trigger::new(),
            stale,
            still_hold,
            set_aside: StoredValue::default(),
        }
    }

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

    pub fn to_save(self) -> Rubric {
        let mut rubric = Rubric { stale: self.stale.get(), ..self.rubric.get() };
        rubric.tidy_stale_marks();
        rubric
    }
}
