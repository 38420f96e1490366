//! What a guest reads of a trajectory whose queue shows guests the redacted text.

use stepmark_analysis::redact::{Pass, Redact};
use stepmark_model::{Checkpoint, Grading, Listed, Phrase, Result, TrajectoryId};

use super::Record;
use crate::Service;
use crate::access::Viewer;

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

    /// Leads write checkpoints and notes with the clear text before them, and may repeat it.
    pub(crate) async fn redact_leads_words(&self, grading: &mut Grading) -> Result<()> {
        let mut texts = Vec::from_iter(&mut grading.sent_back);
        for criterion in &mut grading.rubric.rubric.criteria {
            if criterion.key.starts_with(Checkpoint::PREFIX) {
                let anchors = criterion.levels.iter_mut().map(|level| &mut level.anchor);
                texts.extend(anchors.chain([&mut criterion.question]).flat_map(|Phrase { en, zh }| [en, zh]));
            }
        }
        if texts.is_empty() {
            return Ok(());
        }
        let redactor = self.redactor(&[]).await?;
        let clear = self.widened().read_record(Viewer::SYSTEM, grading.key.trajectory).await?;
        let echoes = self.echoes_of(&redactor, &clear.story).await?;

        for text in texts {
            *text = self.redact(&redactor, echoes.replace_in(text)).await?;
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
