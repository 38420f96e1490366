//! Holding jobs for as long as they run, and recording how they end.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use stepmark_model::{Error, ErrorKind, Progress, Result, phrase};
use stepmark_store::{Job, Tx};
use tracing::Instrument;

use crate::{Service, secret};

const RENEW_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Lease {
    pub token: String,
    done: AtomicI64,
    total: AtomicI64,
    should_stop: AtomicBool,
}

impl Lease {
    pub(super) fn new() -> Result<Arc<Lease>> {
        Ok(Arc::new(Lease { token: secret::random()?, ..Lease::default() }))
    }

    pub fn set_total(&self, total: usize) {
        self.total.store(total as i64, Ordering::Relaxed);
    }

    pub fn advance(&self, done: usize) {
        self.done.fetch_add(done as i64, Ordering::Relaxed);
    }

    /// A long job asks between its transactions.
    pub fn check(&self) -> Result<()> {
        if self.should_stop.load(Ordering::Relaxed) {
            return Err(Error::conflict(phrase!(
                "A lead cancelled this. What was stored until then stays.",
                "负责人已取消此作业。此前已保存的内容仍会保留。"
            )));
        }
        Ok(())
    }

    async fn renew(&self, tx: &mut Tx) -> Result<()> {
        let progress =
            Progress { done: self.done.load(Ordering::Relaxed), total: self.total.load(Ordering::Relaxed) };
        if !tx.renew_lease(&self.token, progress).await? {
            self.should_stop.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Service {
    fn leases(&self) -> MutexGuard<'_, Vec<Arc<Lease>>> {
        self.jobs.leases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Before a claim. A long wait for the database must not have this process take over its own jobs.
    pub(super) async fn renew_own_leases(&self, tx: &mut Tx) -> Result<()> {
        let leases = self.leases().clone();
        for lease in leases {
            lease.renew(tx).await?;
        }
        Ok(())
    }

    /// Does the work of leased jobs, in a task of its own so that a panic is only a failure.
    pub(super) async fn under_lease<T: Send + 'static>(
        &self,
        lease: &Arc<Lease>,
        first: &Job,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let span = tracing::info_span!("job", id = first.id.0, kind = ?first.kind, attempt = first.attempts);
        self.leases().push(lease.clone());
        let mut task = tokio::spawn(work.instrument(span));
        let ended = loop {
            match tokio::time::timeout(RENEW_EVERY, &mut task).await {
                Ok(ended) => break ended,
                Err(_) => {
                    if let Err(error) = self.renew(lease).await {
                        tracing::warn!(%error, job = first.id.0, "a job's lease was not renewed");
                    }
                }
            }
        };
        self.leases().retain(|other| !Arc::ptr_eq(other, lease));
        ended.map_err(Error::internal)?
    }

    async fn renew(&self, lease: &Lease) -> Result<()> {
        let mut tx = self.store.write().await?;
        lease.renew(&mut tx).await?;
        tx.commit().await
    }

    pub(super) async fn note_finished(&self, lease: &Lease, subject: i64) -> Result<()> {
        let mut tx = self.store.write_bulk().await?;
        tx.finish_jobs(&lease.token, &[subject]).await?;
        tx.commit().await
    }

    pub(super) async fn note_failure(&self, lease: &Lease, subject: i64, error: &Error) -> Result<()> {
        tracing::error!(%error, subject, "a job failed");
        let mut tx = self.store.write_bulk().await?;
        if matches!(error.kind, ErrorKind::Invalid | ErrorKind::NotFound) {
            tx.use_up_attempts(&lease.token, subject).await?;
        }
        tx.fail_jobs(&lease.token, subject, &error.message).await?;
        tx.commit().await
    }

    pub(super) async fn postpone(&self, lease: &Lease, error: &Error) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.postpone_jobs(&lease.token, &error.message).await?;
        tx.commit().await
    }

    pub(super) async fn release(&self, lease: &Lease) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.release_jobs(&lease.token).await?;
        tx.commit().await
    }

    /// For an orderly stop, which is no job's fault.
    pub(crate) async fn release_own_leases(&self) -> Result<()> {
        let leases = self.leases().clone();
        for lease in leases {
            self.release(&lease).await?;
        }
        Ok(())
    }
}
