//! A conversation's records hold the same words: each trace repeats or continues the others, and the joined
//! conversation holds them all. So what is hidden of one is hidden of the others.

use stepmark_model::{JOINED_FORMAT, Result, TrajectoryId, WorklistId};

use super::rules::{HIDES_FUTURE, Rules, along_with, awaiting_viewer};
use super::taking::{IS_IN_HAND, MAY_COME};
use crate::db::params;
use crate::jobs::unchecked_trajectories;
use crate::{Conn, Viewing};

/// Whether the viewer has reviewed the trajectory `o`, or confirmed it up to its end.
const IS_READ_TO_END: &str = "EXISTS (SELECT 1 FROM reviews v WHERE v.trajectory_id = o.id AND v.reviewer_id = $1
    AND (v.revision > 0 OR v.confirmed > 0 AND EXISTS (SELECT 1 FROM items i WHERE i.worklist_id = v.worklist_id AND i.trajectory_id = v.trajectory_id AND v.confirmed >= i.point_count)))";

/// Those that the viewer holds or could be handed, with the future hidden. One that only a colleague can finish
/// must not keep them from their own work.
fn to_review_without_hindsight(columns: &str) -> String {
    let may_be_own = format!("SELECT 1 FROM slots s WHERE s.item_id = i.id AND ({IS_IN_HAND} OR {MAY_COME})");
    awaiting_viewer(columns, &format!("{HIDES_FUTURE} AND EXISTS ({may_be_own})"))
}

/// Whether the trajectories `t` and `o` are two records of one conversation. Two runs may use an id for different
/// things, but a joined conversation goes by the id alone, since traffic may go on under a run's old name.
fn are_one_conversation() -> String {
    format!(
        "o.conversation = t.conversation AND o.id <> t.id AND (o.run_id = t.run_id OR {})",
        is_either_joined()
    )
}

fn is_either_joined() -> String {
    format!("'{JOINED_FORMAT}' IN (t.format, o.format)")
}

/// The order in which a conversation's records open: the joined one, and then the traces as they are read.
fn turn_of(table: &str) -> String {
    format!("{table}.format <> '{JOINED_FORMAT}', COALESCE({table}.started_at, {}), {table}.id", i64::MAX)
}

/// The records `o` that share a conversation with the `trajectories`, beside the first `t` of those in each run.
/// Pairing them all would take the square of a long conversation.
fn others_in_conversation(trajectories: &str) -> String {
    format!(
        "SELECT o.id AS trajectory_id FROM
             (SELECT t.id, ROW_NUMBER() OVER (PARTITION BY t.run_id, t.conversation ORDER BY {}) AS place
              FROM ({trajectories}) a CROSS JOIN trajectories t WHERE t.id = a.trajectory_id AND t.conversation IS NOT NULL) f
         CROSS JOIN trajectories t CROSS JOIN trajectories o
         WHERE f.place = 1 AND t.id = f.id AND {}",
        turn_of("t"),
        are_one_conversation()
    )
}

impl Conn {
    /// The queue or round whose review must come before the closed `trajectory` opens. One that mixes in gold is
    /// not given, since that would tell its ordinary items from its gold.
    pub async fn worklist_closing(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
    ) -> Result<Option<WorklistId>> {
        let sql = format!(
            "SELECT a.worklist_id FROM ({}) a CROSS JOIN trajectories t CROSS JOIN trajectories o
             WHERE a.gold_share = 0 AND t.id = a.trajectory_id AND o.id = $2
             AND {} ORDER BY {}, a.worklist_id LIMIT 1",
            to_review_without_hindsight("i.trajectory_id, i.worklist_id, w.gold_share"),
            are_one_conversation(),
            turn_of("t")
        );
        self.optional(&sql, params![viewer, trajectory]).await
    }
}

impl Rules {
    /// The joined conversations of the `awaiting` traces, and the other way round, with the `columns` of the `awaiting`.
    pub(super) fn overlapping(&self, awaiting: &str, columns: &str) -> Option<String> {
        self.has_joined_runs.then(|| {
            format!(
                "SELECT o.id AS trajectory_id {columns} FROM ({awaiting}) a
                 CROSS JOIN trajectories t CROSS JOIN trajectories o
                 WHERE t.id = a.trajectory_id AND {} AND {}",
                are_one_conversation(),
                is_either_joined()
            )
        })
    }

    /// The trajectories that await the viewer under `condition`, and those that hold the same words.
    pub(super) fn awaiting_or_overlapping(&self, condition: &str) -> String {
        let awaiting = awaiting_viewer("i.trajectory_id", condition);
        let overlapping = self.overlapping(&awaiting, "");
        [overlapping, self.closed()].into_iter().fold(awaiting, along_with)
    }

    /// A condition on the item `i`, so that opening one trajectory does not sort a whole queue.
    fn and_in_conversations_asked_about(&self) -> String {
        let Some(list) = &self.among else { return String::new() };
        format!(
            " AND i.trajectory_id IN (SELECT part.id FROM trajectories part WHERE part.conversation IN
                 (SELECT asked.conversation FROM trajectories asked WHERE asked.id IN {list}))"
        )
    }

    /// Those that would show the future of one that awaits the viewer. Of several that do await them, one is
    /// closed only by an earlier one, so that they cannot block each other.
    pub(crate) fn closed(&self) -> Option<String> {
        self.may_close_conversations.then(|| {
            let awaiting =
                to_review_without_hindsight("i.trajectory_id") + &self.and_in_conversations_asked_about();
            format!(
                "{} AND (({}) < ({}) OR o.id NOT IN ({awaiting}) AND NOT {IS_READ_TO_END})",
                others_in_conversation(&awaiting),
                turn_of("t"),
                turn_of("o")
            )
        })
    }

    /// Those, and the ones that would show what may be gold. Not even their first words may be read.
    pub(super) fn holding_a_future(&self) -> Option<String> {
        let all = [self.closed(), self.overlapping_gold(Rules::awaiting_turn)];
        all.into_iter().flatten().reduce(|all, more| along_with(all, Some(more)))
    }

    /// Those that hold the same words as the trajectories that `rule` gives, whether or not those are asked about.
    fn overlapping_gold(&self, rule: fn(&Rules) -> Option<String>) -> Option<String> {
        let gold = rule(&self.among_all())?;
        let overlapping = if self.may_close_conversations && self.meets_gold_without_hindsight() {
            others_in_conversation(&gold)
        } else {
            self.overlapping(&gold, "")?
        };
        // As with gold itself, what they are to review stays open.
        let awaiting = awaiting_viewer("i.trajectory_id", "TRUE");
        Some(format!("{overlapping} AND o.id NOT IN ({awaiting}) AND NOT {IS_READ_TO_END}"))
    }

    /// The trajectories that a `rule` about gold gives, and those that hold the same words.
    pub(super) fn gold_or_overlapping(&self, rule: fn(&Rules) -> Option<String>) -> Option<String> {
        Some(along_with(rule(self)?, self.overlapping_gold(rule)))
    }

    /// Until a trace has been read, it may be of any conversation. These are in the runs of the `awaiting`,
    /// which has the column `future`.
    pub(super) fn unread_beside(&self, awaiting: &str) -> Option<String> {
        (self.has_joined_runs || self.may_close_conversations).then(|| {
            format!(
                "SELECT o.id AS trajectory_id FROM trajectories o WHERE o.id IN ({}) AND o.times_screened = 0 AND o.run_id IN
                 (SELECT COALESCE(r.conversations_of, r.id) FROM ({awaiting}) a JOIN trajectories t ON t.id = a.trajectory_id
                  JOIN runs r ON r.id = t.run_id WHERE r.conversations_of IS NOT NULL OR a.future AND t.conversation IS NOT NULL)
                 AND o.id NOT IN ({})",
                unchecked_trajectories(),
                awaiting_viewer("i.trajectory_id", "TRUE")
            )
        })
    }
}
