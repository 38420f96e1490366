//! The rules of who may not see what. Each is a query on the viewer, `$1`, and is written only in this module.

use stepmark_model::{Result, WorklistId};

use super::far_reaching::FarReaching;
use super::gold::{is_unseen_by, mixes_in_gold_for};
use super::taking::IS_IN_HAND;
use super::{Sight, Viewing};
use crate::Conn;
use crate::db::params;
use crate::suites::suite_of;

/// The items that the viewer may yet review, in queues and rounds `w` that meet `condition`.
/// `CROSS JOIN` keeps SQLite from starting with every item.
pub(super) fn awaiting_viewer(columns: &str, condition: &str) -> String {
    format!(
        "SELECT {columns} FROM worklist_reviewers m CROSS JOIN worklists w CROSS JOIN items i
         LEFT JOIN reviews v ON v.trajectory_id = i.trajectory_id AND v.reviewer_id = m.user_id AND v.worklist_id = w.id
         WHERE w.id = m.worklist_id AND i.worklist_id = w.id AND m.user_id = $1 AND w.revealed_at IS NULL AND ({condition})
         AND COALESCE(v.revision, 0) = 0
         AND EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done AND (i.gold_of IS NULL OR s.reviewer_id = m.user_id))
         AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = m.user_id)"
    )
}

const HIDES_ANYTHING: &str = "w.hides_outcome OR w.hides_models OR w.hides_future";
/// The future opens with the last decision point that the viewer confirms.
pub(super) const HIDES_FUTURE: &str = "w.hides_future AND COALESCE(v.confirmed, 0) < i.point_count";
/// With no decision point to stop at, the whole record is shown, and only the outcome is hidden.
const WITHOUT_HINDSIGHT: &str =
    "w.hides_future AND (i.point_count = 0 OR COALESCE(v.confirmed, 0) < i.point_count)";

/// The trajectories that the viewer holds and has not submitted, in items `i` of queues `w` that meet `condition`.
fn in_hand(condition: &str) -> String {
    format!(
        "SELECT i.trajectory_id FROM slots s JOIN items i ON i.id = s.item_id JOIN worklists w ON w.id = i.worklist_id
         WHERE {IS_IN_HAND} AND {condition}"
    )
}

/// Every trajectory with a lead's verdict. That is all gold, and may be more.
const DECIDED: &str = "SELECT trajectory_id FROM decisions WHERE worklist_id IS NOT NULL";

/// The trajectories whose outcome may be kept from anyone at all. What is worked out for everyone must not tell it.
pub(crate) fn withheld_from_someone() -> String {
    format!(
        "SELECT i.trajectory_id FROM items i JOIN worklists w ON w.id = i.worklist_id
         WHERE i.blind OR w.closed_at IS NULL AND w.revealed_at IS NULL AND ({HIDES_ANYTHING} OR w.gold_share > 0)
         AND EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done)
         UNION {DECIDED} AND EXISTS (SELECT 1 FROM worklists WHERE gold_share > 0 AND closed_at IS NULL)"
    )
}

/// The trajectories that await the viewer in a queue that draws. Their suspicion would tell the spot checks from the rest.
pub(super) fn drawn_for_viewer() -> String {
    awaiting_viewer("i.trajectory_id", "w.draw <> 'null'")
}

/// A row if the trajectory `$2` awaits the viewer where no judge's answer is suggested.
pub(crate) fn awaited_unaided() -> String {
    awaiting_viewer("1", "i.trajectory_id = $2 AND w.suggests IS NULL")
}

/// For the trajectory `$2`, each queue's decision points, and how many of them the viewer has confirmed.
pub(super) fn horizons() -> String {
    awaiting_viewer(
        "i.decision_points, COALESCE(v.confirmed, 0) AS confirmed",
        &format!("i.trajectory_id = $2 AND {HIDES_FUTURE}"),
    )
}

/// The rules for one viewer. Those about gold and whole runs are left out where they cannot apply, since they are slow to plan.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    far_reaching: Vec<FarReaching>,
    /// A guest is blind to everything.
    is_guest: bool,
    /// Whether any run holds another's joined conversations.
    pub(super) has_joined_runs: bool,
    /// Whether there are conversations, and a queue or round of the viewer's hides the future.
    pub(super) may_close_conversations: bool,
    /// See [`Rules::among`].
    pub(super) among: Option<String>,
}

/// What a query is about, which decides how it shows a trajectory that the viewer holds in a queue with gold.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// It is shown as its queue asks.
    NamedTrajectories,
    /// It stays as hidden as before it was handed out, or a count that changed would tell where it came from.
    AllTrajectories,
}

impl Conn {
    pub(crate) async fn rules(&mut self, viewer: impl Viewing) -> Result<Rules> {
        if let Sight::Unrestricted = viewer.sight() {
            return Ok(Rules::default());
        }
        let sql = "SELECT EXISTS (SELECT 1 FROM runs WHERE conversations_of IS NOT NULL) AS joined,
            EXISTS (SELECT 1 FROM worklist_reviewers m JOIN worklists w ON w.id = m.worklist_id
                    WHERE m.user_id = $1 AND w.hides_future AND w.revealed_at IS NULL)
            AND EXISTS (SELECT 1 FROM trajectories WHERE conversation IS NOT NULL) AS may_close";
        let (has_joined_runs, may_close_conversations) =
            self.pairs(["joined", "may_close"], sql, params![viewer]).await?.pop().unwrap_or_default();
        let far_reaching = self.far_reaching(viewer).await?;
        let is_guest = self.reach().is_some_and(|reach| reach.guest.is_some());
        Ok(Rules { far_reaching, is_guest, has_joined_runs, may_close_conversations, among: None })
    }
}

/// The trajectories of a query, and of another if there is one.
pub(super) fn along_with(query: String, other: Option<String>) -> String {
    match other {
        Some(other) => format!("{query} UNION ALL {other}"),
        None => query,
    }
}

impl Rules {
    /// For a query that asks only about the trajectories in the SQL `list`. The rules may then leave out others.
    pub(crate) fn among(self, list: &str) -> Rules {
        Rules { among: Some(list.to_owned()), ..self }
    }

    pub(super) fn among_all(&self) -> Rules {
        Rules { among: None, ..self.clone() }
    }

    pub(super) fn meets_gold_without_hindsight(&self) -> bool {
        self.far_reaching.iter().any(|list| list.mixes_in_gold && list.hides_future)
    }

    pub(super) fn meets_gold(&self) -> bool {
        self.far_reaching.iter().any(|list| list.mixes_in_gold)
    }

    pub(super) fn meets_gold_in(&self, queue: WorklistId) -> bool {
        self.far_reaching.iter().any(|list| list.mixes_in_gold && list.id == queue)
    }

    pub(super) fn hides_any_run(&self) -> bool {
        self.far_reaching.iter().any(|list| list.hides_runs)
    }

    /// Every trajectory in the far-reaching queues and rounds that are `chosen`, if any is.
    fn trajectories_in(&self, chosen: impl Fn(&FarReaching) -> bool) -> Option<String> {
        let ids: Vec<String> =
            self.far_reaching.iter().filter(|list| chosen(list)).map(|list| list.id.to_string()).collect();
        if ids.is_empty() {
            return None;
        }
        Some(format!("SELECT trajectory_id FROM items WHERE worklist_id IN ({})", ids.join(", ")))
    }

    /// A condition to add to a query, so that it reads no `trajectory` that is not asked about.
    fn and_among(&self, trajectory: &str) -> String {
        self.among.as_ref().map(|list| format!("AND {trajectory} IN {list}")).unwrap_or_default()
    }

    /// Those of the `trajectories` that could be gold for the viewer: they have had no part in them,
    /// and are not to review them in a queue without gold.
    fn unseen(&self, trajectories: &str) -> String {
        let among = self.and_among("i.trajectory_id");
        format!(
            "SELECT i.trajectory_id FROM ({trajectories}) i WHERE {} {among} AND i.trajectory_id NOT IN ({})",
            is_unseen_by("$1"),
            awaiting_viewer("i.trajectory_id", &format!("w.gold_share = 0 {among}"))
        )
    }

    /// All that is in a queue with gold, and all that could be its gold. Everything of them is hidden until their turn,
    /// so that nothing tells the two kinds apart. If what others took were to open, what stayed closed would be gold.
    pub(super) fn awaiting_turn(&self) -> Option<String> {
        let items = self.trajectories_in(|list| list.mixes_in_gold)?;
        Some(self.unseen(&format!("{DECIDED} UNION ALL {items}")))
    }

    /// Those, and what such a queue has handed them.
    pub(crate) fn may_be_gold(&self) -> Option<String> {
        Some(format!("{} UNION ALL {}", self.awaiting_turn()?, in_hand(&mixes_in_gold_for("$1"))))
    }

    /// The trajectories on which other people's reviews, verdicts, comments, tags and cases are kept from the viewer.
    pub(crate) fn blind(&self) -> String {
        if self.is_guest {
            return "SELECT id AS trajectory_id FROM trajectories WHERE CAST($1 AS BIGINT) IS NOT NULL"
                .to_owned();
        }
        let in_worklists = format!(
            "SELECT i.trajectory_id FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id
             WHERE i.blind AND m.user_id = $1 UNION ALL {} UNION ALL {}",
            self.awaiting_or_overlapping(HIDES_ANYTHING),
            in_hand("i.gold_of IS NOT NULL"),
        );
        along_with(in_worklists, self.gold_or_overlapping(Rules::may_be_gold))
    }

    /// The runs that a queue or round with hidden names draws on. Their other trajectories, or a gap in their
    /// reports, would name the ones to review. So they are hidden whole, and come back together.
    pub(super) fn hidden_runs(&self) -> Option<String> {
        let select = |columns: &str, trajectories: &str| {
            format!(
                "SELECT {columns} FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE t.id IN ({trajectories})"
            )
        };
        let mut of_items = select("r.id", &self.trajectories_in(|list| list.hides_runs)?);
        if self.has_joined_runs {
            of_items = format!(
                "SELECT k.id FROM runs r JOIN runs k ON k.id IN (r.id, r.conversations_of) OR k.conversations_of = r.id
                 WHERE r.id IN ({of_items})"
            );
        }
        let Some(beside_gold) = self.trajectories_in(|list| list.hides_runs && list.mixes_in_gold) else {
            return Some(of_items);
        };
        let suite = suite_of();
        let (of_gold, suites) = (select("r.id", DECIDED), select(&suite, &beside_gold));
        Some(format!("{of_items} UNION {of_gold} AND {suite} IN ({suites})"))
    }

    /// Whether the `run`, an id in SQL, may be named to the viewer.
    pub(crate) fn run_is_visible(&self, run: &str) -> String {
        match self.hidden_runs() {
            Some(hidden) => format!("{run} NOT IN ({hidden})"),
            None => "TRUE".to_owned(),
        }
    }

    /// The trajectories of the hidden runs.
    fn in_hidden_runs(&self) -> Option<String> {
        Some(format!(
            "SELECT id AS trajectory_id FROM trajectories WHERE run_id IN ({}) {}",
            self.hidden_runs()?,
            self.and_among("id")
        ))
    }

    /// A row for each trajectory of which a fact is hidden from the viewer, in any of their queues and rounds.
    pub(super) fn hidden(&self, subject: Subject) -> String {
        let columns = format!(
            "i.trajectory_id, w.hides_outcome OR {WITHOUT_HINDSIGHT} AS outcome, w.hides_models AS models, {HIDES_FUTURE} AS future"
        );
        let wholly_hidden = match subject {
            Subject::NamedTrajectories => self.gold_or_overlapping(Rules::awaiting_turn),
            Subject::AllTrajectories => self.gold_or_overlapping(Rules::may_be_gold),
        };
        let wholly_hidden =
            wholly_hidden.map(|all| format!("SELECT trajectory_id, TRUE, TRUE, TRUE FROM ({all}) gold"));
        let unnamed = self
            .in_hidden_runs()
            .map(|all| format!("SELECT trajectory_id, FALSE, TRUE, FALSE FROM ({all}) unnamed"));
        let awaiting = awaiting_viewer(&columns, HIDES_ANYTHING);
        let overlapping = self.overlapping(&awaiting, ", a.outcome, a.models, FALSE");
        let closed =
            self.closed().map(|all| format!("SELECT trajectory_id, TRUE, FALSE, TRUE FROM ({all}) closed"));
        let unread = self
            .unread_beside(&awaiting)
            .map(|all| format!("SELECT trajectory_id, TRUE, TRUE, TRUE FROM ({all}) unread"));
        let in_any = |fact: &str| format!("COUNT(CASE WHEN {fact} THEN 1 END) > 0 AS hides_{fact}");
        format!(
            "SELECT trajectory_id, {} FROM ({}) awaiting GROUP BY trajectory_id",
            ["outcome", "models", "future"].map(in_any).join(", "),
            [overlapping, closed, unread, wholly_hidden, unnamed].into_iter().fold(awaiting, along_with)
        )
    }

    pub(super) fn any_model_is_hidden(&self) -> String {
        if self.meets_gold() || self.hides_any_run() {
            "TRUE".to_owned()
        } else {
            format!("EXISTS ({})", awaiting_viewer("1", "w.hides_models"))
        }
    }

    /// The trajectories that the viewer may yet review with the outcome, the model or the future hidden.
    pub(crate) fn partly_hidden(&self) -> String {
        let condition = format!("w.hides_outcome OR w.hides_models OR {WITHOUT_HINDSIGHT}");
        along_with(self.awaiting_or_overlapping(&condition), self.gold_or_overlapping(Rules::may_be_gold))
    }

    /// The trajectories of which the viewer may not see the end.
    pub(crate) fn future_hidden(&self) -> String {
        let others = [self.closed(), self.gold_or_overlapping(Rules::awaiting_turn)];
        others.into_iter().fold(awaiting_viewer("i.trajectory_id", HIDES_FUTURE), along_with)
    }

    /// The trajectories that the viewer is to review without hindsight. Their tasks' answers are hidden wherever they stand.
    pub(super) fn without_hindsight(&self) -> String {
        let gold = self.meets_gold_without_hindsight().then(|| self.unseen(DECIDED));
        along_with(awaiting_viewer("i.trajectory_id", WITHOUT_HINDSIGHT), gold)
    }

    /// Whether the viewer may see what the `author` has remarked on the `trajectory`, both ids in SQL: their own, and
    /// others' unless either of them is reviewing it blind.
    pub(crate) fn remark_is_visible(&self, trajectory: &str, author: &str) -> String {
        format!(
            "({author} = $1 OR {trajectory} NOT IN ({}) AND NOT EXISTS
                 (SELECT 1 FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id
                  WHERE i.trajectory_id = {trajectory} AND i.blind AND m.user_id = {author}))",
            self.blind()
        )
    }

    /// The trajectories on which no model's answer is shown to the viewer: those that they are blind to or may yet
    /// review, and a hidden run's, which one job's answers would tell.
    pub(crate) fn kept_from_models(&self) -> String {
        let awaited = awaiting_viewer("i.trajectory_id", "TRUE");
        along_with(format!("{} UNION ALL {awaited}", self.blind()), self.in_hidden_runs())
    }

    /// Whether the viewer may see what the `judge` said of the `trajectory`, both ids in SQL. A reviewer must have
    /// submitted their own review under its rubric.
    pub(crate) fn judges_answer_is_visible(&self, trajectory: &str, judge: &str) -> String {
        format!(
            "({trajectory} NOT IN ({}) AND (NOT EXISTS (SELECT 1 FROM users u WHERE u.id = $1 AND u.role = 'reviewer')
              OR EXISTS (SELECT 1 FROM reviews v JOIN rubric_versions own ON own.id = v.rubric_version_id
                  JOIN rubric_versions asked ON asked.rubric_id = own.rubric_id JOIN judges g ON g.rubric_version_id = asked.id
                  WHERE v.trajectory_id = {trajectory} AND v.reviewer_id = $1 AND v.revision > 0 AND g.grader_id = {judge})))",
            self.kept_from_models()
        )
    }

    /// Whether the viewer may see the tag `g`.
    pub(crate) fn tag_is_visible(&self) -> String {
        format!("(g.tagged_by = $1 OR g.trajectory_id NOT IN ({}))", self.blind())
    }

    /// Whether the item `i` is listed for the viewer. Gold must not stand out by its absence from its queue's list,
    /// nor by being on that of the queue or round in which it was decided.
    pub(crate) fn item_is_listed(&self) -> String {
        let is_held = "SELECT 1 FROM slots s WHERE s.item_id = i.id AND s.reviewer_id = $1";
        let is_own_if_gold = format!("(i.gold_of IS NULL OR EXISTS ({is_held} AND NOT s.done))");
        let Some(may_be_gold) = self.may_be_gold() else { return is_own_if_gold };
        let awaits_viewer = format!("i.id IN ({})", awaiting_viewer("i.id", "TRUE"));
        let mixes_in_gold = mixes_in_gold_for("$1");
        let is_unseen = is_unseen_by("$1");
        // One that they have had a part in cannot be gold, and they may need it to finish that part.
        format!(
            "CASE WHEN i.worklist_id IN (SELECT w.id FROM worklists w WHERE {mixes_in_gold})
             THEN EXISTS ({is_held}) OR NOT ({is_unseen}) AND {awaits_viewer}
             ELSE {is_own_if_gold} AND (i.trajectory_id NOT IN ({may_be_gold}) OR EXISTS ({is_held}) OR {awaits_viewer}) END"
        )
    }
}
