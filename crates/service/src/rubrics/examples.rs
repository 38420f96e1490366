//! Finding the trajectories that a rubric's examples were taken from.

use std::collections::BTreeSet;

use stepmark_model::{Result, Rubric, Story, opening};

use super::built_in::built_in_rubric;
use crate::Service;
use crate::access::Viewer;

/// An example is pinned as a step's gist, or copied from its text.
pub(crate) fn is_example_from(example: &str, story: &Story) -> bool {
    let mut steps = story.steps().filter_map(|node| node.step);
    steps.any(|step| opening(example, 240) == opening(&story.gist(step), 240))
}

pub(crate) fn examples_in(mut rubric: Rubric) -> BTreeSet<String> {
    rubric.examples_mut().map(|text| text.clone()).collect()
}

impl Service {
    /// For those that were pinned before that noted their runs. They came of trajectories that people had reviewed.
    pub(crate) async fn note_runs_of_examples(&self) -> Result<()> {
        let versions = self.store.read().await?.rubric_versions().await?;
        let all: BTreeSet<String> =
            versions.into_iter().flat_map(|version| examples_in(version.rubric)).collect();
        let own = &all - &examples_in(built_in_rubric()?);
        if own.is_empty() {
            return Ok(());
        }
        let reviewed = self.store.read().await?.labelled_ids(Viewer::SYSTEM).await?;
        for id in reviewed {
            // One that cannot be read is reported as damaged.
            let Ok(record) = self.read_record(Viewer::SYSTEM, id).await else { continue };
            for example in own.iter().filter(|example| is_example_from(example, &record.story)) {
                let mut tx = self.store.write().await?;
                tx.note_pinned_example(example, id).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }
}
