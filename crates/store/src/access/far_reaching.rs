//! The queues and rounds that keep more from a viewer than what they are to review: gold, or whole runs.

use stepmark_model::{Draw, Result, WorklistId};

use super::gold::{is_below_lead, mixes_in_gold_for};
use super::taking::{IS_IN_HAND, MAY_COME};
use super::{Sight, Viewing};
use crate::Conn;
use crate::db::{from_row, params};

#[derive(Clone)]
pub(super) struct FarReaching {
    pub id: WorklistId,
    pub mixes_in_gold: bool,
    pub hides_runs: bool,
    pub hides_future: bool,
    /// Whether they hold one of its reviews, or one could come to them.
    has_work: bool,
    is_open: bool,
    draw: Option<Draw>,
}

from_row!(FarReaching { id, mixes_in_gold, hides_runs, hides_future, has_work, is_open, draw: json });

impl FarReaching {
    /// What a reviewer read during a pause could be handed to them afterwards.
    fn may_yet_ask(&self) -> bool {
        self.has_work || self.is_open && self.draw.as_ref().is_some_and(|draw| draw.keeps_filling)
    }
}

impl Conn {
    /// Those that may yet ask the viewer for a review.
    pub(super) async fn far_reaching(&mut self, viewer: impl Viewing) -> Result<Vec<FarReaching>> {
        if let Sight::Unrestricted = viewer.sight() {
            return Ok(Vec::new());
        }
        let mixes_in_gold = mixes_in_gold_for("$1");
        // A lead chooses a queue's runs and manages them, so only its own trajectories are hidden from one.
        let hides_runs = format!("(w.hides_models AND {})", is_below_lead("$1"));
        let own = format!(
            "FROM worklist_reviewers m JOIN worklists w ON w.id = m.worklist_id
             WHERE m.user_id = $1 AND w.revealed_at IS NULL AND ({mixes_in_gold} OR {hides_runs})"
        );
        // Quick to plan, and enough for most people.
        if !self.one::<bool>(&format!("SELECT EXISTS (SELECT 1 {own})"), params![viewer]).await? {
            return Ok(Vec::new());
        }
        let any_slot = "SELECT 1 FROM slots s JOIN items i ON i.id = s.item_id WHERE i.worklist_id = w.id";
        let sql = format!(
            "SELECT w.id, {mixes_in_gold} AS mixes_in_gold, {hides_runs} AS hides_runs, w.hides_future,
             EXISTS ({any_slot} AND {IS_IN_HAND}) OR EXISTS ({any_slot} AND {MAY_COME}) AS has_work,
             w.closed_at IS NULL AS is_open, w.draw {own} ORDER BY w.id"
        );
        let mut all: Vec<FarReaching> = self.all(&sql, params![viewer]).await?;
        all.retain(FarReaching::may_yet_ask);
        Ok(all)
    }
}
