//! Keeps a rubric's two languages saying the same, and says where they may not.

use serde::{Deserialize, Serialize};

use crate::{Criterion, Keyed, Lang, Phrase, Rubric, folded, phrase};

/// Wording whose side in `lang` was written for an earlier text on the other side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StaleTranslation {
    pub lang: Lang,
    pub wording: Phrase,
}

/// The names that the editor offers for the two levels of yes or no.
pub fn yes_and_no() -> [Phrase; 2] {
    [phrase!("Yes", "是"), phrase!("No", "否")]
}

/// The side on which a name is still yes or no, though the other side says something else.
fn leftover_side(name: &Phrase) -> Option<Lang> {
    Lang::ALL.iter().copied().find(|&lang| {
        let other = lang.other();
        let is_left = |offered: &Phrase| {
            name.side(lang) == offered.side(lang) && folded(name.side(other)) != folded(offered.side(other))
        };
        name.has(other) && yes_and_no().iter().any(is_left)
    })
}

impl Criterion {
    fn wordings_mut(&mut self) -> Vec<&mut Phrase> {
        let mut all = vec![&mut self.question, &mut self.example];
        for level in &mut self.levels {
            all.extend([&mut level.name, &mut level.anchor, &mut level.example]);
        }
        all.extend(self.range.iter_mut().flat_map(|range| [&mut range.min_anchor, &mut range.max_anchor]));
        all
    }
}

impl Rubric {
    fn wordings(&self) -> Vec<Phrase> {
        let mut criteria = self.criteria.clone();
        criteria
            .iter_mut()
            .flat_map(Criterion::wordings_mut)
            .map(std::mem::take)
            .chain([self.name.clone()])
            .collect()
    }

    /// Whether a reader of either language could take one rubric for the other.
    pub fn is_named(&self, name: &Phrase) -> bool {
        let sides = |name: &Phrase| [Lang::En, Lang::Zh].map(|lang| folded(name.get(lang)));
        sides(&self.name).iter().any(|side| sides(name).contains(side))
    }

    /// The language in which this wording may be out of date.
    pub fn stale_side(&self, wording: &Phrase) -> Option<Lang> {
        self.stale.iter().find(|stale| stale.wording == *wording).map(|stale| stale.lang)
    }

    /// Each translation that was left as it stood in `before` while its original changed, or was stale there already.
    pub fn stale_since(&self, before: &Rubric) -> Vec<StaleTranslation> {
        let (mut gone, mut stale) = (before.wordings(), Vec::new());
        let mut new = self.wordings();
        new.retain(|wording| {
            let Some(place) = gone.iter().position(|old| old == wording) else { return true };
            let wording = gone.swap_remove(place);
            stale.extend(before.stale_side(&wording).map(|lang| StaleTranslation { lang, wording }));
            false
        });
        for wording in new.into_iter().filter(|wording| wording.has(Lang::En) && wording.has(Lang::Zh)) {
            let was_left = |&lang: &Lang| {
                // Writing a translation, or bringing one up to date, outdates nothing.
                gone.iter().any(|old| {
                    old.side(lang) == wording.side(lang)
                        && old.has(lang.other())
                        && before.stale_side(old) != Some(lang.other())
                })
            };
            let lang = Lang::ALL.iter().copied().find(was_left);
            stale.extend(lang.map(|lang| StaleTranslation { lang, wording }));
        }
        stale
    }

    /// Keeps each mark once, and none whose wording is gone.
    pub fn tidy_stale_marks(&mut self) {
        let wordings = self.wordings();
        for stale in std::mem::take(&mut self.stale) {
            if wordings.contains(&stale.wording) && !self.stale.contains(&stale) {
                self.stale.push(stale);
            }
        }
    }

    /// Takes out a yes or no that stayed behind in a language in which nothing else of its criterion
    /// was written. Where something was, the lead may have meant it, so it is only marked.
    pub fn drop_leftover_names(&mut self) {
        for criterion in &mut self.criteria {
            let written = criterion.clone();
            let is_used = |lang| {
                written.question.has(lang) || written.levels.iter().any(|level| level.anchor.has(lang))
            };
            for level in &mut criterion.levels {
                match leftover_side(&level.name) {
                    Some(lang) if is_used(lang) => {
                        self.stale.push(StaleTranslation { lang, wording: level.name.clone() });
                    }
                    Some(lang) => level.name.side_mut(lang).clear(),
                    None => {}
                }
            }
        }
    }

    /// For reviewers: a stale translation says so, and brings the wording that holds.
    pub fn with_stale_translations_noted(mut self) -> Rubric {
        let marked = self.clone();
        for wording in self.criteria.iter_mut().flat_map(Criterion::wordings_mut) {
            let Some(lang) = marked.stale_side(wording) else { continue };
            let (old, current) = (wording.side(lang), wording.side(lang.other()));
            let noted = phrase!(
                "{old} (may be out of date; the original: {current})",
                "{old}（译文可能已过时，原文：{current}）"
            );
            noted.side(lang).clone_into(wording.side_mut(lang));
        }
        self
    }
}
