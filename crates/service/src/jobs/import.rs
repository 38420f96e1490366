//! An import as a job. Its files are never stored, so the process that has them does it.

use std::sync::Arc;

use stepmark_formats::Input;
use stepmark_model::{Error, ImportId, ImportReport, Result};

use super::lease::Lease;
use crate::imports::{ImportOptions, ImportWatch};
use crate::restrictions::Admission;
use crate::{Actor, Service};

impl Service {
    /// Stores every record that can be read, and returns the import's id and report. `progress` is
    /// told of the bytes just read. It runs to its end even if the caller stops waiting.
    pub async fn import(
        &self,
        actor: &Actor,
        inputs: Vec<Input>,
        options: ImportOptions,
        progress: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<(ImportId, ImportReport)> {
        options.check(actor)?;
        let job =
            self.widened().import_as_job(Admission::of_importer(self, actor), inputs, options, progress);
        tokio::spawn(job).await.map_err(Error::internal)?
    }

    async fn import_as_job(
        self,
        admission: Admission,
        inputs: Vec<Input>,
        options: ImportOptions,
        progress: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<(ImportId, ImportReport)> {
        let redactor = if options.redact || !options.patterns.is_empty() {
            self.redactor(&options.patterns).await?
        } else {
            self.standing_redactor().await?
        };
        let names = inputs.iter().map(|input| input.name.as_str()).collect::<Vec<_>>().join(", ");
        let lease = Lease::new()?;
        lease.set_total(inputs.iter().map(Input::size).sum::<u64>() as usize);
        let mut tx = self.store.write().await?;
        let id = tx.start_import(&names, admission.actor.name()).await?;
        let job = tx.start_import_job(id, &lease.token).await?;
        tx.commit().await?;

        let (service, watch) = (self.clone(), Arc::new(Watch { lease: lease.clone(), progress }));
        let work =
            async move { service.read_and_store(&admission, id, inputs, options, redactor, watch).await };
        match self.under_lease(&lease, &job, work).await {
            Ok(report) => self.note_finished(&lease, id.0).await.map(|()| (id, report)),
            Err(error) => self.note_failure(&lease, id.0, &error).await.and(Err(error)),
        }
    }
}

struct Watch<F> {
    lease: Arc<Lease>,
    progress: F,
}

impl<F: Fn(u64) + Send + Sync> ImportWatch for Watch<F> {
    fn note_read(&self, bytes: u64) {
        self.lease.advance(bytes as usize);
        (self.progress)(bytes);
    }

    fn may_go_on(&self) -> Result<()> {
        self.lease.check()
    }
}
