//! What is kept from a viewer. A query that takes one binds it as `$1`.

mod conversations;
mod far_reaching;
mod gold;
mod judged;
mod masking;
mod rules;
mod runs;
mod taking;

use std::collections::{HashMap, HashSet};

use stepmark_model::{Hidden, Result, RunId, TaskSet, TrajectoryId, TriedTask, UserId, WorklistId};

pub(crate) use self::gold::{is_unseen_by, mixes_in_gold_for};
use self::judged::Judged;
pub(crate) use self::judged::{JUDGEMENT_CAN_DECIDE, current_judgements, raised_suspicion};
use self::masking::{masked_trajectories, plain_trajectories};
pub(crate) use self::rules::withheld_from_someone;
pub(crate) use self::rules::{Rules, awaited_unaided};
use self::rules::{Subject, horizons};
pub(crate) use self::taking::{IS_IN_HAND, is_open_slot};
use crate::Conn;
use crate::db::{Param, bind_list, from_row, is_handed_to, params};
use crate::suites::{statement_of, suite_of};

#[derive(Clone, Copy)]
pub enum Sight {
    /// That of the person with this id.
    Person(UserId),
    Unrestricted,
}

/// Whom a query answers. The service's `Viewer` is the one implementation, so a read cannot pass by its access module.
pub trait Viewing: Copy + Send + Sync {
    fn sight(self) -> Sight;
}

impl<V: Viewing> From<V> for Param {
    fn from(viewer: V) -> Param {
        match viewer.sight() {
            Sight::Person(user) => user.into(),
            // No rule matches NULL.
            Sight::Unrestricted => Param::Int(None),
        }
    }
}

/// How far a viewer has got in a queue or round that hides the future.
pub struct Horizon {
    pub decision_points: Vec<String>,
    pub confirmed: i64,
}

/// All that is hidden of one trajectory.
#[derive(Default)]
pub struct Hiding {
    pub hidden: Hidden,
    /// With the future hidden and none of these, nothing of it may be read.
    pub horizons: Vec<Horizon>,
    /// Whether none of it may be read until a queue with gold hands it out.
    pub awaits_turn: bool,
}

/// The table of trajectories for one viewer.
pub(crate) struct Seen {
    pub table: String,
    /// If not, suspicion is all that may be hidden.
    pub is_masked: bool,
    pub rules: Rules,
}

from_row!(Hidden { outcome = "hides_outcome", models = "hides_models", future = "hides_future" });
from_row!(Horizon { decision_points: json, confirmed });

/// The outcome that counts, in the table `t` that a viewer sees. A judge's is there only where code has none.
pub(crate) const OUTCOME: &str = "COALESCE(t.verdict, t.judge_outcome, t.code_outcome, 'unknown')";

const MAX_BOUND_IDS: usize = 500;

/// The task of each of the `trajectories` that has one. `lead_in` goes before its columns.
fn tasks_tried_by(lead_in: &str, trajectories: &str) -> String {
    format!(
        "SELECT {lead_in} {} AS suite, t.task, {} AS statement FROM trajectories t JOIN runs r ON r.id = t.run_id
         WHERE t.task IS NOT NULL AND t.id IN {trajectories}",
        suite_of(),
        statement_of()
    )
}

impl Conn {
    pub(crate) async fn seen_trajectories(&mut self, viewer: impl Viewing) -> Result<Seen> {
        self.seen(viewer, Subject::AllTrajectories, None).await
    }

    /// For a query that reads only the trials of the `task`, which is SQL.
    pub(crate) async fn seen_trials(&mut self, viewer: impl Viewing, task: &str) -> Result<Seen> {
        let list = format!("(SELECT id FROM trajectories WHERE task = {task})");
        self.seen(viewer, Subject::AllTrajectories, Some(&list)).await
    }

    /// For a query that reads only the trajectories in `list`, so that nothing is worked out for the others.
    pub(crate) async fn seen_among(&mut self, viewer: impl Viewing, list: &str) -> Result<Seen> {
        self.seen(viewer, Subject::NamedTrajectories, Some(list)).await
    }

    async fn seen(&mut self, viewer: impl Viewing, subject: Subject, list: Option<&str>) -> Result<Seen> {
        let rules = self.rules(viewer).await?;
        let (rules, among) = match list {
            Some(list) => (rules.among(list), format!("trajectory_id IN {list}")),
            None => (rules, "TRUE".to_owned()),
        };
        // Whoever is to review a trajectory with a fact hidden is blind to it too.
        let is_masked = rules.meets_gold()
            || rules.hides_any_run()
            || self.one(&format!("SELECT EXISTS ({})", rules.among_all().blind()), params![viewer]).await?;
        let is_any_judged = self.one("SELECT EXISTS (SELECT 1 FROM judgements)", params![]).await?;
        let judged = if is_any_judged { Judged::under(&rules) } else { Judged::by_nobody() };
        let table = match is_masked {
            true => masked_trajectories(&rules, subject, &judged, &among),
            false => plain_trajectories(&judged, &among),
        };
        Ok(Seen { table, is_masked, rules })
    }

    pub(crate) async fn hides_any_model(&mut self, viewer: impl Viewing) -> Result<bool> {
        let sql = format!("SELECT {}", self.rules(viewer).await?.any_model_is_hidden());
        self.one(&sql, params![viewer]).await
    }

    pub async fn hiding(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<Hiding> {
        Ok(self.hidings(viewer, &[trajectory]).await?.remove(&trajectory).unwrap_or_default())
    }

    /// Of up to a few hundred trajectories. Those of which nothing is hidden are left out.
    pub async fn hidings(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Hiding>> {
        let mut all = HashMap::new();
        for (trajectory, hidden) in self.hidden_facts(viewer, trajectories).await? {
            let horizons = if hidden.future && !self.is_closed_to(viewer, trajectory).await? {
                self.all(&horizons(), params![viewer, trajectory]).await?
            } else {
                Vec::new()
            };
            let awaits_turn = hidden.future && self.awaits_turn(viewer, trajectory).await?;
            all.insert(trajectory, Hiding { hidden, horizons, awaits_turn });
        }
        Ok(all)
    }

    /// Of any number of trajectories. Those of which nothing is hidden are left out.
    pub async fn hidden_facts(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Hidden>> {
        let mut all: HashMap<TrajectoryId, Hidden> = HashMap::new();
        if let Sight::Unrestricted = viewer.sight() {
            return Ok(all);
        }
        let rules = self.rules(viewer).await?;
        let tasks = self.task_set(&rules.without_hindsight(), params![viewer]).await?;
        for chunk in trajectories.chunks(MAX_BOUND_IDS) {
            let mut values = params![viewer];
            let list = bind_list(&mut values, chunk.iter().copied());
            let sql = format!(
                "SELECT * FROM ({}) h WHERE trajectory_id IN {list}",
                rules.clone().among(&list).hidden(Subject::NamedTrajectories)
            );
            all.extend(self.all_by::<TrajectoryId, Hidden>("trajectory_id", &sql, values.clone()).await?);
            if tasks.tasks().next().is_none() {
                continue;
            }
            // Another trial of the task holds the same reference answer.
            for (trial, task) in self.all_by("id", &tasks_tried_by("t.id,", &list), values).await? {
                if tasks.contains(&task) {
                    all.entry(trial).or_default().outcome = true;
                }
            }
        }
        all.retain(|_, hidden| hidden.any());
        Ok(all)
    }

    pub async fn tasks_with_hidden_answers(&mut self, viewer: impl Viewing) -> Result<TaskSet> {
        let trajectories = self.rules(viewer).await?.without_hindsight();
        self.task_set(&trajectories, params![viewer]).await
    }

    /// The tasks of the run's trajectories of which anything is hidden.
    pub async fn partly_hidden_tasks(&mut self, viewer: impl Viewing, run: RunId) -> Result<TaskSet> {
        let of_run = format!(
            "SELECT id FROM trajectories WHERE run_id = $2 AND id IN ({})",
            self.rules(viewer).await?.partly_hidden()
        );
        self.task_set(&of_run, params![viewer, run]).await
    }

    async fn task_set(&mut self, trajectories: &str, values: Vec<Param>) -> Result<TaskSet> {
        let sql = tasks_tried_by("DISTINCT", &format!("({trajectories})"));
        Ok(self.all::<TriedTask>(&sql, values).await?.iter().collect())
    }

    /// The trajectories that the viewer may yet review with the outcome, the model or the future hidden.
    pub async fn partly_hidden(&mut self, viewer: impl Viewing) -> Result<HashSet<TrajectoryId>> {
        let sql = self.rules(viewer).await?.partly_hidden();
        Ok(self.all(&sql, params![viewer]).await?.into_iter().collect())
    }

    /// The trajectories that anyone is reviewing blind. Their reviewers' remarks on them are kept from everyone else.
    pub async fn under_blind_review(&mut self) -> Result<HashSet<TrajectoryId>> {
        Ok(self.all("SELECT trajectory_id FROM items WHERE blind", params![]).await?.into_iter().collect())
    }

    /// Those that do not open until the viewer has reviewed another record of their conversation.
    pub async fn closed_to(&mut self, viewer: impl Viewing) -> Result<HashSet<TrajectoryId>> {
        let Some(sql) = self.rules(viewer).await?.closed() else { return Ok(HashSet::new()) };
        Ok(self.all(&sql, params![viewer]).await?.into_iter().collect())
    }

    async fn is_closed_to(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<bool> {
        let Some(closed) = self.rules(viewer).await?.among("($2)").closed() else { return Ok(false) };
        self.is_among(viewer, trajectory, &closed).await
    }

    /// The open queues and rounds that the person reviews in, which are all that a guest has.
    pub async fn handed_worklists(&mut self, person: UserId) -> Result<HashSet<WorklistId>> {
        let sql = format!("SELECT w.id FROM worklists w WHERE {}", is_handed_to("$1"));
        Ok(self.all(&sql, params![person]).await?.into_iter().collect())
    }

    /// For a guest it is, unless a queue or round hands it to them at this moment, and all that do show it unredacted.
    pub async fn is_redacted_for_guest(&mut self, trajectory: TrajectoryId) -> Result<bool> {
        let Some(guest) = self.reach().and_then(|reach| reach.guest) else { return Ok(false) };
        let sql = format!(
            "SELECT w.redacts_for_guests FROM items i JOIN slots s ON s.item_id = i.id JOIN worklists w ON w.id = i.worklist_id
             WHERE i.trajectory_id = $2 AND s.reviewer_id = $1 AND {}",
            is_handed_to("$1")
        );
        let redacts: Vec<bool> = self.all(&sql, params![guest, trajectory]).await?;
        Ok(redacts.is_empty() || redacts.contains(&true))
    }

    pub async fn blind_to(&mut self, viewer: impl Viewing) -> Result<HashSet<TrajectoryId>> {
        let sql = self.rules(viewer).await?.blind();
        Ok(self.all(&sql, params![viewer]).await?.into_iter().collect())
    }

    pub async fn is_blind_to(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<bool> {
        let blind = self.rules(viewer).await?.among("($2)").blind();
        self.is_among(viewer, trajectory, &blind).await
    }

    /// Whether it is kept from the viewer until a queue with gold hands it to them, or can ask no more of them.
    pub async fn awaits_turn(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<bool> {
        let Some(waiting) = self.rules(viewer).await?.among("($2)").awaiting_turn() else { return Ok(false) };
        self.is_among(viewer, trajectory, &waiting).await
    }

    /// Whether a queue with gold may yet ask the viewer for a review.
    pub async fn meets_gold(&mut self, viewer: impl Viewing) -> Result<bool> {
        Ok(self.rules(viewer).await?.meets_gold())
    }

    /// Whether it is such a queue.
    pub async fn meets_gold_in(&mut self, viewer: impl Viewing, queue: WorklistId) -> Result<bool> {
        Ok(self.rules(viewer).await?.meets_gold_in(queue))
    }

    /// Whether it could be gold, for all that the viewer knows.
    pub async fn may_be_gold(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<bool> {
        let Some(may_be_gold) = self.rules(viewer).await?.among("($2)").may_be_gold() else {
            return Ok(false);
        };
        self.is_among(viewer, trajectory, &may_be_gold).await
    }

    async fn is_among(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
        trajectories: &str,
    ) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT 1 FROM ({trajectories}) among WHERE trajectory_id = $2)");
        self.one(&sql, params![viewer, trajectory]).await
    }
}
