//! The loop of calibration: suggesting a round, revealing it, repairing the rubric and verifying it.

mod accuracy;
mod agreement_csv;
mod decisions;
mod discussions;
mod ratings;
mod results;

pub use self::accuracy::{GoldReport, GoldReview, ReviewerRecord};
pub use self::decisions::Disagreement;
pub use self::ratings::{RatedTable, read_ratings};
pub use self::results::{Discussed, RoundResults};

use std::collections::HashSet;

use stepmark_analysis::calibration::{Change, Traits, changes, varied};
use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{
    Error, Filter, Result, ReviewState, Role, RubricVersion, TrajectoryId, WorklistId, WorklistKind, phrase,
};
use stepmark_store::{JobKind, Lock, Priority};

use crate::access::{Viewer, require_whole_worklist};
use crate::queues::entering;
use crate::rubrics::{Repair, newest_version, repair_level};
use crate::trajectories::units;
use crate::{Actor, NewWorklist, Service};

/// A suggestion picks from this many, taken at random. More would make it no more varied.
const POOL: usize = 2000;
const MAX_SUGGESTED: usize = 500;

/// One round of a series, and how its rubric differs from the round before.
pub struct Stage {
    pub results: RoundResults,
    pub changes: Vec<Change>,
}

/// "Round 1" becomes "Round 2", and "Refunds" becomes "Refunds 2".
fn next_name(name: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match name[stem.len()..].parse::<u16>() {
        Ok(number) => format!("{stem}{}", u32::from(number) + 1),
        Err(_) => format!("{} 2", stepmark_model::opening(name, 190)),
    }
}

impl Service {
    /// A varied sample of the unreviewed trajectories that match.
    pub async fn suggest_round(
        &self,
        actor: &Actor,
        filter: &Filter,
        size: usize,
    ) -> Result<Vec<TrajectoryId>> {
        self.suggest(actor, std::slice::from_ref(filter), &[], size).await
    }

    /// How many different tasks these trajectories are of.
    pub async fn count_tasks(&self, actor: &Actor, trajectories: &[TrajectoryId]) -> Result<usize> {
        actor.require(Role::Lead)?;
        let unit_of = units(&self.store.read().await?.listed(actor.viewer()?, trajectories).await?);
        Ok(trajectories.iter().map(|&id| unit_of(id)).collect::<HashSet<_>>().len())
    }

    /// `earlier` are the trajectories of rounds before, whose tasks it avoids.
    async fn suggest(
        &self,
        actor: &Actor,
        filters: &[Filter],
        earlier: &[TrajectoryId],
        size: usize,
    ) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Lead)?;
        if !(1..=MAX_SUGGESTED).contains(&size) {
            return Err(Error::invalid(phrase!(
                "A suggestion has 1 to {MAX_SUGGESTED} trajectories.",
                "建议的样本为 1 至 {MAX_SUGGESTED} 条轨迹。"
            )));
        }
        let mut ids = Vec::new();
        for filter in filters {
            let fresh =
                Filter { review: Some(ReviewState::Unreviewed), damaged: Some(false), ..filter.clone() };
            ids.extend(
                self.matches_to_queue(actor, &fresh).await?.into_iter().filter(|id| !earlier.contains(id)),
            );
        }
        ids.sort_by_cached_key(|&id| seeded_fraction("pool", 0, id.0).to_bits());
        ids.truncate(POOL);
        let mut conn = self.store.read().await?;
        let listed = conn.listed(actor.viewer()?, &[&ids, earlier].concat()).await?;
        let (unit_of, mut traits) = (units(&listed), Vec::new());
        for rows in listed.chunks(200) {
            let mut flags =
                conn.flags(actor.viewer()?, &rows.iter().map(|row| row.id).collect::<Vec<_>>()).await?;
            traits.extend(rows.iter().filter(|row| !earlier.contains(&row.id)).map(|row| {
                let worst =
                    flags.remove(&row.id).into_iter().flatten().max_by(|a, b| a.weight.total_cmp(&b.weight));
                Traits {
                    trajectory: row.id,
                    unit: unit_of(row.id),
                    outcome: row.outcome,
                    flag: worst.map(|flag| flag.rule),
                }
            }));
        }
        let mut chosen = varied(&traits, &earlier.iter().map(|&id| unit_of(id)).collect::<Vec<_>>(), size);
        // In the order picked, passes and failures would take turns.
        chosen.sort_unstable();
        Ok(chosen)
    }

    /// Opens everyone's answers. Reviews not submitted by now stay out of the round.
    pub async fn reveal(&self, actor: &Actor, round: WorklistId) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Worklist(round)).await?;
        let worklist = tx.worklist(round).await?;
        if worklist.kind != WorklistKind::Round {
            return Err(Error::not_found());
        }
        require_whole_worklist(&mut tx, round).await?;
        if !entering(&mut tx, round).await?.is_empty() {
            return Err(Error::invalid(phrase!(
                "Not all of its trajectories have been added yet. Wait for that, or retry it under Jobs.",
                "本轮的轨迹尚未全部加入。请稍候，或在“后台作业”中重试。"
            )));
        }
        tx.reveal(round).await?;
        // Its reviews now count in their trajectories' verdicts.
        tx.enqueue(JobKind::Balance, round.0, Priority::Awaited, &()).await?;
        tx.audit(actor.name(), "reveal", &worklist.name).await?;
        self.commit_and_finish_jobs(tx).await
    }

    /// Changes a level in the next version of the rubric that a queue or round uses, which it starts if need be.
    pub async fn repair(
        &self,
        actor: &Actor,
        worklist: WorklistId,
        criterion: &str,
        level: &str,
        repair: Repair,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let used = tx.worklist(worklist).await?.rubric_version;
        repair_level(&mut tx, actor, used, criterion, level, repair).await?;
        tx.touch_discussion(worklist).await?;
        tx.commit().await
    }

    /// The newest version of a queue's or round's rubric, and how it differs from the one used there.
    pub async fn next_rubric(
        &self,
        actor: &Actor,
        worklist: WorklistId,
    ) -> Result<(RubricVersion, Vec<Change>)> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let used = conn.worklist(worklist).await?.rubric_version;
        let newest = newest_version(&mut conn, used).await?;
        let changes = changes(&conn.rubric_version(used).await?.rubric, &newest.rubric);
        Ok((newest, changes))
    }

    /// Starts the round that verifies this one: the same people and size, fresh trajectories and the newest rubric.
    /// If there is one already, gives that.
    pub async fn next_round(&self, actor: &Actor, round: WorklistId) -> Result<WorklistId> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let all = conn.worklists().await?;
        let last = all
            .iter()
            .find(|list| list.id == round && list.revealed_at.is_some())
            .ok_or_else(Error::not_found)?;
        if let Some(next) = all.iter().find(|list| list.follows == Some(round)) {
            return Ok(next.id);
        }
        let mut earlier = Vec::new();
        for list in all.iter().filter(|list| list.kind == WorklistKind::Round) {
            earlier.extend(conn.items(list.id).await?.iter().map(|item| item.trajectory));
        }
        let own: Vec<TrajectoryId> = conn.items(round).await?.iter().map(|item| item.trajectory).collect();
        let runs: HashSet<String> =
            conn.listed(Viewer::SYSTEM, &own).await?.into_iter().map(|row| row.run).collect();
        let people = conn
            .worklist_reviewers(round)
            .await?
            .into_iter()
            .filter(|(user, _)| user.active)
            .map(|(user, _)| user.id);
        let rubric = newest_version(&mut conn, last.rubric_version).await?;
        drop(conn);
        let filters: Vec<Filter> =
            runs.into_iter().map(|run| Filter { run: Some(run), ..Filter::default() }).collect();
        let fresh = self
            .suggest(actor, &filters, &crate::queues::distinct(&earlier), own.len().clamp(1, MAX_SUGGESTED))
            .await?;
        if fresh.is_empty() {
            return Err(Error::invalid(phrase!(
                "This round's runs have no unreviewed trajectory left. Import more into one of them, or set up a new round.",
                "本轮所用的运行中已没有未评审的轨迹。请向其中导入更多轨迹，或新建一个轮次。"
            )));
        }
        let new = NewWorklist {
            instructions: last.instructions.clone(),
            hides: last.hides,
            redacts_for_guests: last.redacts_for_guests,
            // Nobody has had the chance to mark steps on these.
            uses_proposals: true,
            targets: last.targets,
            follows: Some(round),
            ..NewWorklist::plain(
                WorklistKind::Round,
                &next_name(&last.name),
                rubric.id,
                people.collect(),
                fresh,
            )
        };
        self.create_worklist(actor, new).await
    }

    /// The revealed rounds that lead up to this one and follow from it, in order.
    pub async fn series(&self, actor: &Actor, round: WorklistId) -> Result<Vec<Stage>> {
        actor.require(Role::Reviewer)?;
        let all = self.store.read().await?.worklists().await?;
        let find = |id: WorklistId| all.iter().find(|list| list.id == id);
        let first = std::iter::successors(find(round), |list| find(list.follows?)).last();
        let rounds =
            std::iter::successors(first, |last| all.iter().rfind(|list| list.follows == Some(last.id)));
        let ids: Vec<WorklistId> =
            rounds.filter(|list| list.revealed_at.is_some()).map(|list| list.id).collect();
        let mut stages: Vec<Stage> = Vec::new();
        for id in ids {
            let results = self.round_results(actor, id).await?;
            let changes =
                stages.last().map(|last| changes(&last.results.rubric.rubric, &results.rubric.rubric));
            stages.push(Stage { results, changes: changes.unwrap_or_default() });
        }
        Ok(stages)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_round_counts_on() {
        assert_eq!(["Round 9", "退款", "第1轮"].map(super::next_name), ["Round 10", "退款 2", "第1轮 2"]);
    }
}
