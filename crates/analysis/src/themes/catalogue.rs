//! The team's themes, and which were merged into which.

use stepmark_model::{Theme, ThemeId, folded};

#[derive(Clone, Default)]
pub struct Catalogue {
    /// In the order of their ids.
    all: Vec<Theme>,
}

impl Catalogue {
    pub fn new(mut all: Vec<Theme>) -> Catalogue {
        all.sort_by_key(|theme| theme.id);
        Catalogue { all }
    }

    pub fn all(&self) -> &[Theme] {
        &self.all
    }

    pub fn get(&self, id: ThemeId) -> Option<&Theme> {
        self.all.get(self.all.binary_search_by_key(&id, |theme| theme.id).ok()?)
    }

    /// The theme itself, or the one that it is now a part of.
    pub fn current(&self, id: ThemeId) -> Option<&Theme> {
        let chain = std::iter::successors(self.get(id), |theme| self.get(theme.merged_into?));
        chain.take(self.all.len()).find(|theme| theme.merged_into.is_none())
    }

    /// Those that were not merged into another, archived or not.
    pub fn standing(&self) -> impl Iterator<Item = &Theme> {
        self.all.iter().filter(|theme| theme.merged_into.is_none())
    }

    /// The ids of a standing theme and of all that were merged into it.
    pub fn parts(&self, id: ThemeId) -> Vec<ThemeId> {
        let is_part = |theme: &&Theme| self.current(theme.id).is_some_and(|whole| whole.id == id);
        self.all.iter().filter(is_part).map(|theme| theme.id).collect()
    }

    /// The standing theme of this name, in any letter case.
    pub fn named(&self, name: &str) -> Option<&Theme> {
        self.standing().find(|theme| folded(&theme.text.name) == folded(name))
    }
}
