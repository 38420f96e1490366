//! Who has been shown what a judge said of a trajectory.

use stepmark_model::{Result, TrajectoryId, UserId};

use crate::db::{bind_list, params};
use crate::{Conn, Tx};

#[derive(Clone, Copy, PartialEq)]
pub enum Sighting {
    /// The answer with its reasons, beside the trajectory.
    Read,
    /// Among others, in a list or a file, or by its effects.
    InPassing,
}

impl Conn {
    pub async fn has_read_judges(&mut self, trajectory: TrajectoryId, user: UserId) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM sightings WHERE trajectory_id = $1 AND user_id = $2 AND is_read)";
        self.one(sql, params![trajectory, user]).await
    }

    /// Of up to a few hundred trajectories, the judged ones on which this would be news.
    pub async fn unsighted(
        &mut self,
        trajectories: &[TrajectoryId],
        user: UserId,
        sighting: Sighting,
    ) -> Result<Vec<TrajectoryId>> {
        let mut values = params![user, sighting == Sighting::Read];
        let sql = format!(
            "SELECT DISTINCT j.trajectory_id FROM judgements j WHERE j.trajectory_id IN {} AND NOT EXISTS
             (SELECT 1 FROM sightings s WHERE s.trajectory_id = j.trajectory_id AND s.user_id = $1 AND (s.is_read OR NOT $2)) ORDER BY 1",
            bind_list(&mut values, trajectories.iter().copied())
        );
        self.all(&sql, values).await
    }
}

impl Tx {
    /// Of up to a few hundred trajectories. Those that no judge has read are passed over.
    pub async fn note_sightings(
        &mut self,
        trajectories: &[TrajectoryId],
        user: UserId,
        sighting: Sighting,
    ) -> Result<()> {
        let mut values = params![user, sighting == Sighting::Read];
        let sql = format!(
            "INSERT INTO sightings (trajectory_id, user_id, is_read) SELECT id, $1, $2 FROM trajectories
             WHERE id IN {} AND id IN (SELECT trajectory_id FROM judgements) ORDER BY id
             ON CONFLICT (trajectory_id, user_id) DO UPDATE SET is_read = sightings.is_read OR $2",
            bind_list(&mut values, trajectories.iter().copied())
        );
        self.execute(&sql, values).await.map(drop)
    }
}
