//! The rubric while it is being edited.

use leptos::prelude::*;
use stepmark_model::{Criterion, Lang, Phrase, Rubric, Scale, StaleTranslation, unused_key};

use crate::ui::browser;
use crate::ui::language::lang;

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
    pub stale: Memo<Vec<StaleTranslation>>,
    pub still_hold: RwSignal<Vec<Phrase>>,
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
            if let Some(place) = focused
                && browser::find(":focus").is_none()
                && let Some(control) = browser::find_all(CONTROLS).get(place)
            {
                let _ = control.focus();
            }
        });
    }

    pub fn rename_criterion(self, index: usize, key: String) {
        let old = self.rubric.read_untracked().criteria[index].key.clone();
        for aside in self.set_aside.write_value().iter_mut().filter(|aside| aside.key == old) {
            aside.key.clone_from(&key);
        }
        self.rubric.update(|rubric| rubric.rename_criterion(index, key));
    }

    pub fn set_scale(self, index: usize, scale: Scale) {
        self.reshape(|rubric| {
            rubric.criteria[index].set_scale(scale, self.side.get(), &mut self.set_aside.write_value())
        });
    }

    pub fn add_criterion(self) {
        self.reshape(|rubric| {
            let key = unused_key("criterion", |key| rubric.criterion(key).is_some());
            let mut criterion = Criterion { key, ..Criterion::default() };
            criterion.set_scale(Scale::YesNo, self.side.get(), &mut Vec::new());
            rubric.criteria.push(criterion);
        });
    }

    pub fn to_save(self) -> Rubric {
        let mut rubric = Rubric { stale: self.stale.get(), ..self.rubric.get() };
        rubric.tidy_stale_marks();
        rubric
    }
}
