//! Changes to a rubric that keep its references, the outcome and the conditions, pointing the right way.

use crate::Rubric;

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
