//! The job that draws for a queue. Each queue has its own, so one that fails holds up no other.

use std::collections::HashSet;

use futures_util::future::BoxFuture;
use stepmark_analysis::sampling::draw;
use stepmark_model::{Draw, JobId, Result, TrajectoryId, Worklist, WorklistId};
use stepmark_store::{Job, JobKind, JobScope, Made, Priority, now};

use crate::queues::{DrawFrom, NewItem, NewItems, QUIET_MS, locked_queue};
use crate::{Actor, Service};

impl Service {
    /// Asks for a draw for each queue that keeps filling. Returns the jobs' batch.
    pub(super) async fn ask_for_draws(&self) -> Result<Option<i64>> {
        let mut conn = self.store.read().await?;
        let (mut queues, being_drawn) = (conn.worklists().await?, conn.queues_being_drawn().await?);
        drop(conn);
        queues.retain(|queue| {
            let keeps_filling = queue.draw.as_ref().is_some_and(|draw| draw.keeps_filling);
            keeps_filling && queue.closed_at.is_none()
        });
        if queues.is_empty() {
            return Ok(None);
        }
        let mut tx = self.store.write_bulk().await?;
        for queue in queues {
            if being_drawn.contains(&queue.id) {
                tx.retry_failed_draw(queue.id).await?;
            } else {
                tx.enqueue(JobKind::Draw, queue.id.0, Priority::Arrival, &DrawFrom::Arrivals).await?;
            }
        }
        let batch = tx.batch();
        tx.commit().await.map(|()| Some(batch))
    }

    /// Fills every queue that keeps filling, now.
    pub async fn fill_queues(&self) -> Result<()> {
        match self.ask_for_draws().await? {
            Some(batch) => self.finish_jobs_up_to(&JobScope::Batch(batch), JobId(i64::MAX)).await,
            None => Ok(()),
        }
    }

    /// Boxed, since a filter may name a report, which may wait for jobs.
    pub(super) fn draw<'a>(&'a self, job: &'a Job, from: DrawFrom) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.draw_and_enqueue(job, from))
    }

    /// A draw takes from the run that its maker chose, or else from those that they reach.
    async fn within_reach_of_draw(&self, queue: WorklistId, how: &Draw) -> Result<Service> {
        let mut conn = self.store.read().await?;
        let named = match &how.filter.run {
            Some(run) => conn.run_id(run).await?,
            None => None,
        };
        // The run that it names may have been made since, and be closed to its maker.
        let is_chosen = conn.origins(Made::Worklist, queue.0).await?.iter().any(|run| Some(*run) == named);
        if is_chosen || !conn.restricts_anything().await? {
            return Ok(self.clone());
        }
        let maker = match conn.drawn_for(queue).await? {
            Some(id) => Some(conn.user(id).await?),
            None => None,
        };
        drop(conn);
        self.narrowed_to_groups_of(maker.as_ref()).await
    }

    async fn draw_and_enqueue(&self, job: &Job, from: DrawFrom) -> Result<()> {
        let id = WorklistId(job.subject);
        let Worklist { draw: Some(how), closed_at: None, .. } = self.store.read().await?.worklist(id).await?
        else {
            return Ok(());
        };
        let mut arrivals = Vec::new();
        if from == DrawFrom::Arrivals {
            arrivals = self.store.read().await?.undrawn(id, now() - QUIET_MS).await?;
            if !arrivals.is_empty() {
                let matching = self
                    .within_reach_of_draw(id, &how)
                    .await?
                    .matching_ids(&Actor::Operator, &how.filter)
                    .await?;
                let matching: HashSet<TrajectoryId> = matching.into_iter().collect();
                arrivals.retain(|(id, _)| matching.contains(id));
            }
            if arrivals.is_empty() {
                return Ok(());
            }
        }
        let mut tx = self.store.write_bulk().await?;
        let Worklist { draw: Some(how), closed_at: None, .. } = locked_queue(&mut tx, id).await? else {
            return Ok(());
        };
        let before = tx.candidates(id).await?;
        // Another server may have been here since.
        arrivals.retain(|(id, _)| before.binary_search_by_key(id, |each| each.trajectory).is_err());
        let mut candidates = before.clone();
        let drawn = draw(&how, &mut candidates, &arrivals);
        let mut old = before.iter();
        candidates.retain(|each| old.next() != Some(each));
        tx.save_candidates(id, &candidates).await?;
        let mut items: Vec<NewItem> =
            drawn.into_iter().map(|(trajectory, place)| NewItem { trajectory, place }).collect();
        // Reviewers may start before the last has entered.
        items.sort_by(|a, b| a.place.total_cmp(&b.place));
        tx.join_batch(job.batch);
        tx.enqueue(JobKind::AddItems, id.0, Priority::Awaited, &NewItems { items, assignee: None }).await?;
        tx.commit().await
    }
}
