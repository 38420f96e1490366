//! Taking the items of models' jobs, and keeping several calls under way. It runs beside the worker, which a job of
//! hours must not hold up.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use stepmark_llm::Client;
use stepmark_model::{
    CallFailure, Endpoint, EndpointId, Error, ErrorKind, ItemStatus, JudgingId, JudgingItemId, JudgingState,
    Progress, Result, Role,
};
use stepmark_store::{ItemResult, Lock, now};
use tokio::sync::Notify;

use super::assignment::Assignment;
use super::calling::{Caller, MAX_ATTEMPTS, Stop};
use crate::endpoints::{client_for, require_endpoint};
use crate::queues::QUIET_MS;
use crate::{Actor, Service, secret};

/// How often to renew leases and look for work, with a job in hand and without.
const BUSY_POLL: Duration = Duration::from_millis(500);
const IDLE_POLL: Duration = Duration::from_secs(2);
const SAMPLE_EVERY: Duration = Duration::from_secs(5);
/// How long calls that have been paid for may take to come back, once the process is asked to stop.
const GRACE: Duration = Duration::from_secs(25);

/// What this process knows of its own calls. The jobs themselves are in the database.
#[derive(Default)]
pub(crate) struct Calls {
    pub(super) wake: Notify,
    /// With the lease of each.
    under_way: Mutex<HashMap<JudgingItemId, Arc<str>>>,
    /// Each remembers what its endpoint takes.
    clients: Mutex<HashMap<EndpointId, Arc<Client>>>,
    is_stopping: AtomicBool,
}

impl Calls {
    pub(super) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    fn under_way(&self) -> MutexGuard<'_, HashMap<JudgingItemId, Arc<str>>> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn client(&self, endpoint: &Endpoint) -> Result<Arc<Client>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) =
            clients.get(&endpoint.id).filter(|client| *client.settings() == endpoint.settings)
        {
            return Ok(client.clone());
        }
        let client = Arc::new(client_for(&endpoint.settings)?);
        clients.insert(endpoint.id, client.clone());
        Ok(client)
    }
}

impl Caller {
    async fn work(&self) -> Result<(), Stop> {
        let judging = self.service.store.read().await?.judging(self.item.judging).await?;
        // Its answer may quote the rubric's examples.
        let mut conn = self.service.narrowed_to_readers_of(self.item.trajectory).await?.store.read().await?;
        let assignment = Assignment::of_work(&mut conn, &judging.work, judging.lang).await?;
        drop(conn);
        match assignment.zip(self.item.trajectory) {
            Some((assignment, trajectory)) => self.read_trajectory(&assignment, trajectory).await,
            None => self.read_notes(&judging).await,
        }
    }

    async fn note(&self, stop: Stop) -> Result<()> {
        let (id, attempts) = (self.item.id, self.item.attempts + 1);
        let mut tx = self.service.store.write_bulk().await?;
        let failure = match stop {
            Stop::Later { attempts } => {
                tx.release_item(id, &self.lease, attempts).await?;
                return tx.commit().await;
            }
            // Its lease runs out, and what it had reserved is counted then.
            Stop::Error(error) if error.kind == ErrorKind::Unavailable && attempts < MAX_ATTEMPTS => {
                return Err(error);
            }
            Stop::Error(error) => {
                if error.is_servers_fault() {
                    tracing::error!(%error, job = self.item.judging.0, "an item of a model's job failed");
                }
                tx.lock(Lock::Judgings).await?;
                tx.forfeit_reservation(&self.item, &self.lease).await?;
                (CallFailure::Unavailable, error.message.en)
            }
            Stop::Failed(failure, detail) => (failure, detail),
        };
        tx.finish_item(id, &self.lease, &ItemResult { failure: Some(failure), ..ItemResult::default() })
            .await?;
        tx.commit().await
    }

    /// The work is a task of its own, so that a panic is only a failure.
    async fn run(self: Arc<Self>) {
        let worker = self.clone();
        let ended = tokio::spawn(async move { worker.work().await }).await;
        if let Err(stop) = ended.unwrap_or_else(|panic| Err(Error::internal(panic).into()))
            && let Err(error) = self.note(stop).await
        {
            tracing::warn!(%error, job = self.item.judging.0, "an item of a model's job will be tried again");
        }
        let calls = &self.service.calls;
        // It may have been taken again already.
        calls.under_way().retain(|item, lease| *item != self.item.id || *lease != self.lease);
        calls.wake.notify_one();
    }
}

impl Service {
    /// Renews this process's leases, and takes what there is room for. Returns whether it has any job in hand.
    async fn take_items(&self, only: Option<JudgingId>) -> Result<bool> {
        let mut due = self.store.read().await?.due_judgings().await?;
        due.retain(|judging| only.is_none_or(|id| id == judging.id) && !self.calls.is_stopping());
        let own = Vec::from_iter(self.calls.under_way().clone());
        if due.is_empty() && own.is_empty() {
            return Ok(false);
        }
        let (lease, mut callers) = (Arc::<str>::from(secret::random()?), Vec::new());
        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Judgings).await?;
        tx.renew_items(&own).await?;
        tx.take_back_items(MAX_ATTEMPTS).await?;
        for judging in due {
            let endpoint = require_endpoint(&mut tx, judging.endpoint).await;
            match endpoint.and_then(|endpoint| Ok((self.calls.client(&endpoint)?, endpoint))) {
                Ok((client, endpoint)) => {
                    for item in tx.claim_items(judging.id, &endpoint, &lease).await? {
                        callers.push(Caller {
                            service: self.clone(),
                            client: client.clone(),
                            item,
                            lease: lease.clone(),
                        });
                    }
                }
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(error) if judging.is_neglected => {
                    tx.tell_judging(judging.id, JudgingState::Paused, Some(&error.message)).await?;
                }
                // Another process may have the key.
                Err(_) => {}
            }
        }
        tx.commit().await?;
        for caller in callers {
            self.calls.under_way().insert(caller.item.id, lease.clone());
            tokio::spawn(Arc::new(caller).run());
        }
        Ok(true)
    }

    /// Gives each job that keeps judging its share of what has ended.
    pub async fn sample_live_traffic(&self) -> Result<()> {
        let mut watching = self.store.read().await?.judgings().await?;
        watching.retain(|judging| judging.live_share.is_some() && judging.told == JudgingState::Running);
        for judging in watching {
            let ended = self.store.read().await?.ended_for(&judging, now() - QUIET_MS).await?;
            // The newest first, so that a job which its cap holds back does not fall ever further behind.
            let items = Vec::from_iter(ended.into_iter().map(|id| (Some(id), -id.0, ItemStatus::Waiting)));
            if !items.is_empty() {
                let mut tx = self.store.write_bulk().await?;
                tx.insert_judging_items(judging.id, &items).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn call_models_forever(&self) {
        let mut sampled_at = Instant::now();
        loop {
            if sampled_at.elapsed() > SAMPLE_EVERY {
                sampled_at = Instant::now();
                if let Err(error) = self.sample_live_traffic().await {
                    tracing::error!(%error, "live traffic was not sampled for judges");
                }
            }
            let is_busy = self.take_items(None).await.unwrap_or_else(|error| {
                tracing::error!(%error, "models' jobs are held up, and will be tried again");
                false
            });
            let poll = if is_busy { BUSY_POLL } else { IDLE_POLL };
            let _ = tokio::time::timeout(poll, self.calls.wake.notified()).await;
        }
    }

    /// Works on one job, beside any server that does, until it is done or paused, or has met its daily cap.
    pub async fn finish_judging(
        &self,
        actor: &Actor,
        id: JudgingId,
        mut show: impl FnMut(Progress),
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        loop {
            self.take_items(Some(id)).await?;
            let mut conn = self.store.read().await?;
            let (judging, counts) = (conn.judging(id).await?, conn.judging_counts(id).await?);
            let waits_for_tomorrow =
                judging.live_share.is_some() && judging.not_before > conn.job_clock().await?;
            drop(conn);
            show(counts.progress());
            let has_work = judging.told == JudgingState::Running && counts.waiting > 0 && !waits_for_tomorrow;
            if !has_work && self.calls.under_way().is_empty() {
                return Ok(());
            }
            let _ = tokio::time::timeout(BUSY_POLL, self.calls.wake.notified()).await;
        }
    }

    /// For an orderly stop: no new call is made, and those under way are stored.
    pub(crate) async fn finish_calls(&self) {
        self.calls.is_stopping.store(true, Ordering::Relaxed);
        let started = Instant::now();
        while !self.calls.under_way().is_empty()
            && started.elapsed() < GRACE
            && self.take_items(None).await.is_ok()
        {
            let _ = tokio::time::timeout(BUSY_POLL, self.calls.wake.notified()).await;
        }
    }
}
