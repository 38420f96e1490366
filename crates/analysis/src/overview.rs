//! What is worked out once about a story, for every page that shows it.

use stepmark_model::Story;

use crate::chapters::{self, Chapter};
use crate::deeds::{self, Deed};

pub struct Overview {
    pub deeds: Vec<Deed>,
    pub chapters: Vec<Chapter>,
}

impl Overview {
    pub fn of(story: &Story) -> Overview {
        let deeds = deeds::of(story);
        Overview { chapters: chapters::of(story, &deeds), deeds }
    }

    pub fn deed_at(&self, node: usize) -> Option<&Deed> {
        self.deeds.binary_search_by_key(&node, |deed| deed.node).ok().map(|at| &self.deeds[at])
    }
}
