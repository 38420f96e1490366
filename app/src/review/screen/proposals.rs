//! The decision points that screening proposes: looking through them, taking them all, and taking that back.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::sheet::Sheet;
use crate::review::calls::mark_step;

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
        self.taken_proposals.write_value().after_changes = Some(self.replaced.read_value().len());
        self.activate(self.first_open(0));
        self.send_proposals();
    }

    pub fn took_proposals_last(self) -> bool {
        self.taken_proposals.read_value().after_changes == Some(self.replaced.read_value().len())
    }

    pub fn drop_proposals(self) {
        let proposals = self.proposals();
        self.points.write().retain(|span| !proposals.contains(span));
        self.taken_proposals.write_value().after_changes = None;
        self.active.set(self.first_open(0));
        self.send_proposals();
    }

    /// One task sends them, so that an undo cannot overtake the marks that it takes back.
    fn send_proposals(self) {
        if std::mem::replace(&mut self.taken_proposals.write_value().is_being_sent, true) {
            return;
        }
        let are_taken = move || self.taken_proposals.read_value().after_changes.is_some();
        spawn_local(async move {
            let mut sent = None;
            while sent != Some(are_taken()) {
                let on = are_taken();
                for span in self.proposals() {
                    if let Err(failure) = mark_step(self.replay.key.trajectory, span, on).await {
                        self.complain(&failure);
                    }
                }
                sent = Some(on);
            }
            self.taken_proposals.write_value().is_being_sent = false;
            untrack(|| self.refresh());
        });
    }
}
