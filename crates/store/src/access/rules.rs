//! The rules of who may not see what. Each is a query on the viewer, `$1`, and is written nowhere else.

use stepmark_model::{JOINED_FORMAT, Result, WorklistId};

use super::far_reaching::FarReaching;
use super::gold::{is_unseen_by, mixes_in_gold_for};
use super::taking::IS_IN_HAND;
use super::{Sight, Viewing};
use crate::Conn;
use crate::db::params;
use crate::jobs::unchecked_trajectories;
use crate::suites::suite_of;

/// The items that the viewer may yet review, in queues and rounds `w` that meet `condition`.
/// `CROSS JOIN` keeps SQLite from starting with every item.
fn awaiting_viewer(columns: &str, condition: &str) -> String {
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
const HIDES_FUTURE: &str = "w.hides_future AND COALESCE(v.confirmed, 0) < i.point_count";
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
    /// Whether any run holds another's joined conversations.
    has_joined_runs: bool,
    /// See [`Rules::among`].
    among: Option<String>,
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
        let sql = "SELECT EXISTS (SELECT 1 FROM runs WHERE conversations_of IS NOT NULL)";
        let has_joined_runs = matches!(viewer.sight(), Sight::Person(_)) && self.one(sql, params![]).await?;
        Ok(Rules { far_reaching: self.far_reaching(viewer).await?, has_joined_runs, among: None })
    }
}

/// The trajectories of a query, and of another if there is one.
fn along_with(query: String, other: Option<String>) -> String {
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

    /// A joined conversation and its traces hold the same words, so what is hidden of one is hidden of the others.
    /// These are the others of the `awaiting`, with its `columns`. They are known by the conversation's id alone,
    /// since traffic may go on under a run's old name. One that the viewer is to review without hindsight too stops where its own queue asks.
    fn overlapping(&self, awaiting: &str, columns: &str) -> Option<String> {
        if !self.has_joined_runs {
            return None;
        }
        Some(format!(
            "SELECT o.id AS trajectory_id {columns} FROM ({awaiting}) a
             CROSS JOIN trajectories t CROSS JOIN trajectories o
             WHERE t.id = a.trajectory_id AND o.conversation = t.conversation AND o.id <> t.id
             AND '{JOINED_FORMAT}' IN (t.format, o.format) AND o.id NOT IN ({})",
            awaiting_viewer("i.trajectory_id", HIDES_FUTURE)
        ))
    }

    /// The trajectories that await the viewer under `condition`, and those that hold the same words.
    fn awaiting_or_overlapping(&self, condition: &str) -> String {
        let awaiting = awaiting_viewer("i.trajectory_id", condition);
        let overlapping = self.overlapping(&awaiting, "");
        along_with(awaiting, overlapping)
    }

    /// Those that hold the future of another. Not even their first words may be read.
    pub(super) fn holding_a_future(&self) -> Option<String> {
        let of_awaiting = self.overlapping(&awaiting_viewer("i.trajectory_id", HIDES_FUTURE), "")?;
        Some(along_with(of_awaiting, self.overlapping_gold(Rules::awaiting_turn)))
    }

    /// Those that hold the same words as the trajectories that `rule` gives, whether or not those are asked about.
    fn overlapping_gold(&self, rule: fn(&Rules) -> Option<String>) -> Option<String> {
        let overlapping = self.overlapping(&rule(&Rules { among: None, ..self.clone() })?, "")?;
        // As with gold itself, what they are to review stays open.
        Some(format!("{overlapping} AND o.id NOT IN ({})", awaiting_viewer("i.trajectory_id", "TRUE")))
    }

    /// The trajectories that a `rule` about gold gives, and those that hold the same words.
    fn gold_or_overlapping(&self, rule: fn(&Rules) -> Option<String>) -> Option<String> {
        Some(along_with(rule(self)?, self.overlapping_gold(rule)))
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
        let overlapping = self.overlapping(&awaiting, ", a.outcome, a.models, a.future");
        // Until a trace has been read, it may be of any conversation.
        let unread = self.has_joined_runs.then(|| {
            format!(
                "SELECT o.id, TRUE, TRUE, TRUE FROM trajectories o WHERE o.id IN ({}) AND o.times_screened = 0 AND o.run_id IN
                 (SELECT r.conversations_of FROM ({awaiting}) a JOIN trajectories t ON t.id = a.trajectory_id JOIN runs r ON r.id = t.run_id)
                 AND o.id NOT IN ({})",
                unchecked_trajectories(),
                awaiting_viewer("i.trajectory_id", "TRUE")
            )
        });
        let in_any = |fact: &str| format!("COUNT(CASE WHEN {fact} THEN 1 END) > 0 AS hides_{fact}");
        format!(
            "SELECT trajectory_id, {} FROM ({}) awaiting GROUP BY trajectory_id",
            ["outcome", "models", "future"].map(in_any).join(", "),
            [overlapping, unread, wholly_hidden, unnamed].into_iter().fold(awaiting, along_with)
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
        along_with(self.awaiting_or_overlapping(HIDES_FUTURE), self.gold_or_overlapping(Rules::awaiting_turn))
    }

    /// The trajectories that the viewer is to review without hindsight. Their tasks' answers are hidden wherever they stand.
    pub(super) fn without_hindsight(&self) -> String {
        let may_meet_gold = self.far_reaching.iter().any(|list| list.mixes_in_gold && list.hides_future);
        let gold = if may_meet_gold { Some(self.unseen(DECIDED)) } else { None };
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
