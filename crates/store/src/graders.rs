//! Machine graders and their labels, and finding the trajectory that an outside label names.

use std::collections::HashMap;

use stepmark_model::{Answer, Grader, Keyed, MachineLabel, Result};

use crate::reviews::{ANSWER, answer_row};
use crate::sql::{bind, bind_list, from_row, params};
use crate::veils::blind_to_viewer;
use crate::{Conn, now};

/// A trajectory by each of the names that a file may give it.
pub struct Named {
    pub id: i64,
    pub run: String,
    pub source_id: String,
    pub task: Option<String>,
    pub trial: Option<i64>,
}

from_row!(Named { id, run, source_id, task, trial });
from_row!(Grader { name, version, kind: keyed });
from_row!(MachineLabel { grader, trajectory, answer, created_at });

impl Conn {
    pub async fn trajectory_names(&mut self) -> Result<Vec<Named>> {
        let sql = "SELECT t.id, r.name, t.source_id, t.task, t.trial FROM trajectories t JOIN runs r ON r.id = t.run_id ORDER BY t.id";
        self.all(sql, params![]).await
    }

    pub async fn graders(&mut self) -> Result<Vec<(i64, Grader)>> {
        self.all("SELECT id, name, version, kind FROM graders ORDER BY name, id DESC", params![]).await
    }

    /// Adds the grader if its name and version are new.
    pub async fn grader_id(&mut self, Grader { name, version, kind }: &Grader) -> Result<i64> {
        let sql = "INSERT INTO graders (name, version, kind) VALUES ($1, $2, $3)
                   ON CONFLICT (name, version) DO UPDATE SET kind = $3 RETURNING id";
        self.one(sql, params![name, version, kind.key()]).await
    }

    pub async fn insert_machine_labels(
        &mut self,
        grader: i64,
        trajectory: i64,
        answers: &[Answer],
    ) -> Result<()> {
        let rows = answers.iter().map(|answer| answer_row(params![grader, trajectory, now()], answer));
        let sql = format!(
            "INSERT INTO machine_labels (grader_id, trajectory_id, created_at, {ANSWER}) VALUES {{}}"
        );
        self.insert_all(&sql, rows.collect::<Result<_>>()?).await
    }

    /// The labels that count, of one grader or of some trajectories, less those on what the viewer is to grade blind.
    pub async fn machine_labels(
        &mut self,
        viewer: Option<i64>,
        grader: Option<i64>,
        trajectories: Option<&[i64]>,
    ) -> Result<Vec<MachineLabel>> {
        let mut values = params![viewer];
        let mut sql = format!(
            "SELECT grader_id, trajectory_id, {ANSWER}, created_at FROM machine_labels WHERE trajectory_id NOT IN ({})",
            blind_to_viewer()
        );
        sql.extend(grader.map(|id| format!(" AND grader_id = {}", bind(&mut values, id))));
        sql.extend(
            trajectories
                .map(|ids| format!(" AND trajectory_id IN {}", bind_list(&mut values, ids.iter().copied()))),
        );
        let all: Vec<MachineLabel> = self.all(&format!("{sql} ORDER BY id"), values).await?;
        let key = |label: &MachineLabel| (label.grader, label.trajectory, label.answer.question.clone());
        let latest: HashMap<_, usize> = all.iter().map(key).zip(0..).collect();
        Ok(all
            .into_iter()
            .zip(0..)
            .filter(|(label, place)| latest[&key(label)] == *place)
            .map(|(label, _)| label)
            .collect())
    }
}
