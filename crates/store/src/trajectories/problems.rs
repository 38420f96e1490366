//! The problems of stored trajectories, for reports on many.

use stepmark_model::{Finding, Keyed, Problem, ProblemKind, Repetition, Result, RunId, TrajectoryId};

use crate::access::Rules;
use crate::db::{bind_list, from_row, params, to_json};
use crate::{Conn, Tx, Viewing};

from_row!(Problem { kind: keyed, message: json, span });
from_row!(Finding { trajectory = "trajectory_id", problem: nested });

/// The problems of the run `$2`. One may tell or quote anything, so they go wherever anything is hidden.
fn visible_in_run(rules: Rules) -> String {
    format!(
        "FROM problems p JOIN trajectories t ON t.id = p.trajectory_id WHERE t.run_id = $2 AND t.id NOT IN ({})",
        rules.partly_hidden()
    )
}

/// What is stored of a trajectory, for an import to compare with what it read.
pub struct Holding {
    pub id: TrajectoryId,
    pub run: String,
    pub records: i64,
    pub unredacted: bool,
}

from_row!(Holding { id, run = "name", records, unredacted });

/// A run's problems, counted.
pub struct Problems {
    /// Each kind, with how many trajectories have it.
    pub by_kind: Vec<(ProblemKind, i64)>,
    pub total: i64,
    pub repetition: Repetition,
}

impl Conn {
    /// The problems of up to a few hundred trajectories.
    pub async fn problems_of(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
    ) -> Result<Vec<Finding>> {
        let mut values = params![viewer];
        let list = bind_list(&mut values, trajectories.iter().copied());
        let sql = format!(
            "SELECT trajectory_id, kind, message, span FROM problems WHERE trajectory_id IN {list}
             AND trajectory_id NOT IN ({}) ORDER BY trajectory_id, id",
            self.rules(viewer).await?.partly_hidden()
        );
        self.all(&sql, values).await
    }

    /// Of up to a few hundred trajectories.
    pub async fn holdings(&mut self, trajectories: &[TrajectoryId]) -> Result<Vec<Holding>> {
        let mut values = Vec::new();
        let list = bind_list(&mut values, trajectories.iter().copied());
        let sql = format!(
            "SELECT t.id, r.name, t.records, t.unredacted FROM trajectories t JOIN runs r ON r.id = t.run_id
             WHERE t.id IN {list} ORDER BY t.id"
        );
        self.all(&sql, values).await
    }

    pub async fn count_problems(&mut self, viewer: impl Viewing, run: RunId) -> Result<Problems> {
        let sql = format!(
            "SELECT p.kind, COUNT(DISTINCT t.id) AS trajectories, COUNT(*) AS problems {} GROUP BY p.kind",
            visible_in_run(self.rules(viewer).await?)
        );
        let (mut by_kind, mut total) = (Vec::new(), 0);
        for row in self.rows(&sql, params![viewer, run]).await? {
            by_kind.push((row.keyed("kind")?, row.get("trajectories")?));
            total += row.get::<i64>("problems")?;
        }
        by_kind.sort();
        let sql =
            "SELECT CAST(COALESCE(SUM(records), 0) AS BIGINT) AS records, CAST(COALESCE(SUM(duplicates), 0) AS BIGINT) AS duplicates
                   FROM trajectories WHERE run_id = $1";
        Ok(Problems { by_kind, total, repetition: self.one(sql, params![run]).await? })
    }

    /// Those of damaged trajectories come first.
    pub async fn problems_of_run(
        &mut self,
        viewer: impl Viewing,
        run: RunId,
        offset: i64,
        limit: i64,
    ) -> Result<Vec<Finding>> {
        let sql = format!(
            "SELECT p.trajectory_id, p.kind, p.message, p.span {} ORDER BY t.damaged DESC, t.id, p.id LIMIT $3 OFFSET $4",
            visible_in_run(self.rules(viewer).await?)
        );
        self.all(&sql, params![viewer, run, limit, offset]).await
    }
}

impl Tx {
    pub(crate) async fn replace_problems(
        &mut self,
        trajectory: TrajectoryId,
        problems: &[Problem],
    ) -> Result<()> {
        self.execute("DELETE FROM problems WHERE trajectory_id = $1", params![trajectory]).await?;
        let row = |Problem { kind, message, span }: &Problem| {
            Ok(params![trajectory, kind.key(), &to_json(message)?, span])
        };
        let rows = problems.iter().map(row).collect::<Result<_>>()?;
        self.insert_all("INSERT INTO problems (trajectory_id, kind, message, span) VALUES {}", rows).await
    }
}
