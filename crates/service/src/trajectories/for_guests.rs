//! What a guest reads of a trajectory whose queue shows guests the redacted text.

use stepmark_analysis::redact::{Pass, Redact};
use stepmark_model::{Checkpoint, Error, Listed, Result, Rubric, TrajectoryId};

use super::Record;
use crate::Service;

impl Redact for Record {
    fn redact(&mut self, pass: &mut Pass) {
        self.story.redact(pass);
        self.problems.redact(pass);
        self.about.source_id.redact(pass);
    }
}

impl Service {
    pub(crate) async fn is_redacted_for_guest(&self, id: TrajectoryId) -> Result<bool> {
        if self.store.reach().is_none_or(|reach| reach.guest.is_none()) {
            return Ok(false);
        }
        self.store.read().await?.is_redacted_for_guest(id).await
    }

    /// They are written about one task, and may quote it.
    pub(crate) async fn redact_checkpoints(&self, rubric: &mut Rubric) -> Result<()> {
        let redactor = self.redactor(&[]).await?;
        for criterion in
            rubric.criteria.iter_mut().filter(|criterion| criterion.key.starts_with(Checkpoint::PREFIX))
        {
            let texts = serde_json::to_value(&*criterion).map_err(Error::internal)?;
            *criterion =
                serde_json::from_value(self.redact(&redactor, texts).await?).map_err(Error::internal)?;
        }
        Ok(())
    }

    /// Its spans keep their ids, since the guest's answers point at them.
    pub(super) async fn redact_record(&self, mut record: Record) -> Result<Record> {
        let ids = Vec::from_iter(
            record.story.nodes.iter().map(|node| (node.span.id.clone(), node.span.parent.clone())),
        );
        record = self.redact_together(&self.redactor(&[]).await?, record).await?;
        for (node, (id, parent)) in record.story.nodes.iter_mut().zip(ids) {
            (node.span.id, node.span.parent) = (id, parent);
        }
        record.is_redacted_for_reader = true;
        Ok(record)
    }
}

/// A row holds the opening of the task, in which half a value may stand. So it takes its words from the record.
pub(super) fn take_words_from(row: &mut Listed, record: &Record) {
    row.summary.task_text.clone_from(&record.story.summary.task_text);
    row.task.clone_from(&record.story.head.task);
}
