//! Changes to a rubric that keep its references, the outcome and the conditions, pointing the right way.

use crate::{Criterion, Lang, Level, Phrase, Range, Rubric, Scale, yes_and_no};

pub fn unused_key(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    (1..).map(|number| format!("{stem}_{number}")).find(|key| !is_taken(key)).unwrap_or_default()
}

impl Criterion {
    pub fn add_level(&mut self) {
        self.levels
            .push(Level { key: unused_key("level", |key| self.level(key).is_some()), ..Level::default() });
    }

    /// Keeps whatever was written that the new scale can use. The rest goes to `set_aside`, and comes back
    /// with a scale of its kind. New levels are named only in `lang`, which is the one that the lead can see.
    pub fn set_scale(&mut self, scale: Scale, lang: Lang, set_aside: &mut Vec<Criterion>) {
        let is_of_kind = |other: Scale| match (scale, other) {
            (Scale::YesNo, _) | (_, Scale::YesNo) => scale == other,
            _ => scale == other || scale.has_levels() && other.has_levels(),
        };
        let place = set_aside.iter().rposition(|aside| aside.key == self.key && is_of_kind(aside.scale));
        let earlier = place.map(|place| set_aside.remove(place));
        let levels_fit = scale.has_levels() && (scale != Scale::YesNo || self.levels.len() == 2);
        if earlier.is_some() || !levels_fit || self.range.is_some() {
            if self.range.is_some() || !self.levels.is_empty() {
                set_aside.push(self.clone());
            }
            let Criterion { levels, range, .. } = earlier.unwrap_or_default();
            (self.levels, self.range) = (levels, range);
        }
        self.scale = scale;
        if scale == Scale::Number {
            self.range.get_or_insert(Range { max: 10.0, ..Range::default() });
        }
        if scale == Scale::YesNo && self.levels.is_empty() {
            for (name, (key, value)) in yes_and_no().iter().zip([("yes", 1.0), ("no", 0.0)]) {
                let name = Phrase::written_in(lang, name.side(lang));
                self.levels.push(Level { key: key.to_owned(), name, value: Some(value), ..Level::default() });
            }
        }
        while scale.has_levels() && self.levels.len() < 2 {
            self.add_level();
        }
    }
}

impl Rubric {
    pub fn rename_criterion(&mut self, index: usize, key: String) {
        let is_taken = self.criterion(&key).is_some();
        let old = std::mem::replace(&mut self.criteria[index].key, key.clone());
        // While a key is being typed it may pass through another's. Their references must not mix.
        if is_taken || self.criterion(&old).is_some() {
            return;
        }
        let conditions = self.criteria.iter_mut().filter_map(|criterion| criterion.only_if.as_mut());
        for reference in conditions.map(|condition| &mut condition.criterion).chain(&mut self.outcome) {
            if *reference == old {
                reference.clone_from(&key);
            }
        }
    }

    pub fn rename_level(&mut self, index: usize, place: usize, key: String) {
        let criterion = &mut self.criteria[index];
        let is_taken = criterion.level(&key).is_some();
        let old = std::mem::replace(&mut criterion.levels[place].key, key.clone());
        if is_taken || criterion.level(&old).is_some() {
            return;
        }
        let owner = criterion.key.clone();
        let conditions = self.criteria.iter_mut().filter_map(|criterion| criterion.only_if.as_mut());
        for condition in conditions.filter(|condition| condition.criterion == owner) {
            condition
                .levels
                .iter_mut()
                .filter(|level| **level == old)
                .for_each(|level| level.clone_from(&key));
        }
    }

    /// Removes a criterion or a level, and whatever referred to it.
    pub fn remove_from<T>(&mut self, list: impl FnOnce(&mut Rubric) -> &mut Vec<T>, index: usize) {
        list(self).remove(index);
        let left = self.clone();
        self.outcome.take_if(|key| left.criterion(key).is_none());
        for criterion in &mut self.criteria {
            criterion.only_if.take_if(|condition| match left.criterion(&condition.criterion) {
                Some(source) => {
                    condition.levels.retain(|level| source.level(level).is_some());
                    false
                }
                None => true,
            });
        }
    }
}
