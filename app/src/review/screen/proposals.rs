//! The decision points that screening proposes: looking through them, taking them all, and taking that back.

use leptos::prelude::*;

use super::sheet::{MarkChange, Sheet};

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
        self.points.set(self.proposals());
        self.adopted.write_value().extend(self.proposals());
        self.own_marks.write_value().extend(self.proposals());
        self.proposals_taken_after.set_value(Some(self.replaced.read_value().len()));
        self.activate(self.first_open(0));
        self.send_marks(MarkChange { spans: self.proposals(), on: true });
    }

    pub fn took_proposals_last(self) -> bool {
        self.proposals_taken_after.get_value() == Some(self.replaced.read_value().len())
    }

    pub fn drop_proposals(self) {
        let proposals = self.proposals();
        self.points.write().retain(|span| !proposals.contains(span));
        self.proposals_taken_after.set_value(None);
        self.active.set(self.first_open(0));
        self.send_marks(MarkChange { spans: proposals, on: false });
    }
}
