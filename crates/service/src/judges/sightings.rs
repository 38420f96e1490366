//! Notes who is shown a judge's answer, so that a review that they give later is not taken for a blind one.

use stepmark_analysis::report::{GraderCell, JudgePart, MachineGrader, Slice};
use stepmark_model::{Filter, GraderId, GraderKey, Listed, MachineLabel, Result, TrajectoryId};
use stepmark_store::{Sight, Sighting, Viewing};

use crate::access::Viewer;
use crate::{Actor, Service};

/// The machine by whose answers the filter chooses.
fn chooser(filter: &Filter) -> Option<GraderId> {
    match filter.slice.as_ref().and_then(|slice| slice.parse().ok()) {
        Some(Slice::Judge { judge, part: JudgePart::Passed | JudgePart::Failed | JudgePart::Doubtful }) => {
            Some(judge)
        }
        Some(Slice::Grader(GraderCell { grader: MachineGrader::Imported(id), .. })) => Some(id),
        _ => match filter.grader {
            Some(GraderKey::Machine(id)) if filter.label.is_some() => Some(id),
            _ => None,
        },
    }
}

impl Service {
    /// For whoever shows the actor a judge's answer to the trajectory, with its reasons.
    pub async fn note_reading(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<()> {
        self.note_sightings(actor.viewer()?, &[trajectory], Sighting::Read).await
    }

    /// For whoever gives out these trajectories as matches of the filter.
    pub async fn note_matches(&self, actor: &Actor, filter: &Filter, ids: &[TrajectoryId]) -> Result<()> {
        let Some(grader) = chooser(filter) else { return Ok(()) };
        if self.store.read().await?.judge(grader).await?.is_none() {
            return Ok(());
        }
        self.note_sightings(actor.viewer()?, ids, Sighting::InPassing).await
    }

    /// For rows whose outcomes are given out.
    pub(crate) async fn note_outcomes(&self, viewer: Viewer, rows: &[Listed]) -> Result<()> {
        let decided = Vec::from_iter(rows.iter().filter(|row| row.is_decided_by_judge()).map(|row| row.id));
        self.note_sightings(viewer, &decided, Sighting::InPassing).await
    }

    /// For labels that are given out.
    pub(crate) async fn note_labels(&self, viewer: Viewer, labels: &[MachineLabel]) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        let judges = self.store.read().await?.judges().await?;
        let of_judges = labels.iter().filter(|label| judges.iter().any(|judge| judge.id == label.grader));
        let mut ids = Vec::from_iter(of_judges.map(|label| label.trajectory));
        ids.dedup();
        self.note_sightings(viewer, &ids, Sighting::InPassing).await
    }

    async fn note_sightings(&self, viewer: Viewer, ids: &[TrajectoryId], sighting: Sighting) -> Result<()> {
        let Sight::Person(user) = viewer.sight() else { return Ok(()) };
        for ids in ids.chunks(200) {
            // So that looking again writes nothing.
            let new = self.store.read().await?.unsighted(ids, user, sighting).await?;
            if !new.is_empty() {
                let mut tx = self.store.write().await?;
                tx.note_sightings(&new, user, sighting).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }
}
