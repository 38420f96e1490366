//! The examples in a rubric, which may quote a trajectory.

use super::{Criterion, Rubric};
use crate::Phrase;

/// Stands for an example from a run that the reader cannot open. A number follows.
pub const WITHHELD_EXAMPLE: &str = "(Not open to you · 未对你开放) #";

impl Rubric {
    /// Each side of each example, of criteria and of levels.
    pub fn examples_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let of_criteria = self.criteria.iter_mut().flat_map(|Criterion { example, levels, .. }| {
            levels.iter_mut().map(|level| &mut level.example).chain([example])
        });
        of_criteria.flat_map(|Phrase { en, zh }| [en, zh]).filter(|text| !text.is_empty())
    }

    /// Each new text of an example, after a text that stood in its place in either language.
    pub fn examples_changed_from<'a>(&'a self, before: &'a Rubric) -> Vec<(&'a str, &'a str)> {
        let mut places = Vec::new();
        for criterion in &self.criteria {
            let Some(earlier) = before.criterion(&criterion.key) else { continue };
            places.push((&earlier.example, &criterion.example));
            places.extend(
                criterion
                    .levels
                    .iter()
                    .filter_map(|level| Some((&earlier.level(&level.key)?.example, &level.example))),
            );
        }
        let mut changed = Vec::new();
        for (old, new) in places {
            let (old, new) = ([old.en.as_str(), &old.zh], [new.en.as_str(), &new.zh]);
            for new in new.into_iter().filter(|new| !new.is_empty() && !old.contains(new)) {
                changed.extend(old.into_iter().filter(|old| !old.is_empty()).map(|old| (old, new)));
            }
        }
        changed
    }
}
