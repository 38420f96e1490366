//! The decision points that screening proposes: looking through them, taking them all, and taking that back.

use leptos::prelude::*;

use super::sheet::{Sheet, TakenProposals};
use crate::review::calls::Marking;

impl Sheet {
    fn proposals(self) -> Vec<String> {
        self.grading.read_value().proposals.clone()
    }

    /// Those that are not marked. A reviewer who has marked another step, or has submitted, has done without them.
    pub fn open_proposals(self) -> Vec<String> {
        let (mut proposals, points) = (self.proposals(), self.points.read());
        let are_on_offer = !self.grading.read_value().points_fixed
            && self.submitted().is_none()
            && points.iter().all(|span| proposals.contains(span));
        proposals.retain(|span| are_on_offer && !points.contains(span));
        proposals
    }

    pub fn take_proposals(self) {
        let spans = self.open_proposals();
        self.points.set(self.proposals());
        self.adopted.write_value().extend(spans.clone());
        self.own_marks.write_value().extend(spans.clone());
        let after_changes = self.replaced.read_value().len();
        self.taken_proposals.set_value(Some(TakenProposals { spans: spans.clone(), after_changes }));
        self.activate(self.first_open(0));
        self.send_marks(Marking::On, spans);
    }

    pub fn drop_proposals(self, spans: Vec<String>) {
        self.points.write().retain(|span| !spans.contains(span));
        self.active.set(self.first_open(0));
        self.send_marks(Marking::TakenBack, spans);
    }
}
