//! Machine graders and their labels, and finding the trajectory that an imported label names.

use std::collections::{HashMap, HashSet};

use stepmark_model::{
    Answer, Grader, GraderId, Keyed, MachineLabel, OUTCOME, Result, RubricId, RubricVersionId, RunId,
    TrajectoryId,
};

use crate::db::{bind, bind_list, from_row, params};
use crate::review::{ANSWER, answer_row};
use crate::{Conn, Tx, Viewing, now};

/// A trajectory by each of the names that a file may give it.
pub struct Named {
    pub id: TrajectoryId,
    pub run: String,
    pub source_id: String,
    pub task: Option<String>,
    pub trial: Option<i64>,
}

/// What a grader said at one time to one criterion, with no word of its rubric.
pub struct LabelsWithoutRubric {
    pub grader: GraderId,
    pub criterion: String,
    pub value: String,
    pub created_at: i64,
}

from_row!(LabelsWithoutRubric { grader = "grader_id", criterion, value, created_at });
from_row!(Named { id, run = "name", source_id, task, trial });
from_row!(Grader { name, version, kind: keyed });
from_row!(MachineLabel { grader = "grader_id", trajectory = "trajectory_id", rubric_version = "rubric_version_id", answer: nested, created_at });

impl Conn {
    pub async fn trajectory_names(&mut self) -> Result<Vec<Named>> {
        let sql = "SELECT t.id, r.name, t.source_id, t.task, t.trial FROM trajectories t JOIN runs r ON r.id = t.run_id ORDER BY t.id";
        self.all(sql, params![]).await
    }

    pub async fn graders(&mut self) -> Result<Vec<(GraderId, Grader)>> {
        self.all_by("id", "SELECT id, name, version, kind FROM graders ORDER BY name, id DESC", params![])
            .await
    }

    /// Those that have labelled any of its trajectories.
    pub async fn graders_of_run(&mut self, run: RunId) -> Result<Vec<GraderId>> {
        let sql = "SELECT DISTINCT m.grader_id FROM machine_labels m JOIN trajectories t ON t.id = m.trajectory_id WHERE t.run_id = $1";
        self.all(sql, params![run]).await
    }

    /// The labels that count, of one grader or of some trajectories, less those on what the viewer is to grade blind,
    /// and judges' that they may not see yet.
    pub async fn machine_labels(
        &mut self,
        viewer: impl Viewing,
        grader: Option<GraderId>,
        trajectories: Option<&[TrajectoryId]>,
    ) -> Result<Vec<MachineLabel>> {
        let mut values = params![viewer];
        let rules = self.rules(viewer).await?;
        let mut sql = format!(
            "SELECT grader_id, trajectory_id, rubric_version_id, {ANSWER}, created_at FROM machine_labels l WHERE trajectory_id NOT IN ({})
             AND (grader_id NOT IN (SELECT grader_id FROM judges) OR {})",
            rules.blind(),
            rules.judges_answer_is_visible("l.trajectory_id", "l.grader_id")
        );
        sql.extend(grader.map(|id| format!(" AND grader_id = {}", bind(&mut values, id))));
        sql.extend(
            trajectories
                .map(|ids| format!(" AND trajectory_id IN {}", bind_list(&mut values, ids.iter().copied()))),
        );
        let all: Vec<MachineLabel> = self.all(&format!("{sql} ORDER BY id"), values).await?;
        let rubric_of: HashMap<RubricVersionId, RubricId> = self
            .pairs(["id", "rubric_id"], "SELECT id, rubric_id FROM rubric_versions", params![])
            .await?
            .into_iter()
            .collect();
        let (mut answered, mut latest) = (HashMap::<_, HashSet<_>>::new(), Vec::new());
        for label in all.into_iter().rev() {
            let question = (label.grader, label.trajectory, label.answer.question.clone());
            let later_rubrics = answered.entry(question).or_default();
            let is_replaced = label.lacks_rubric() && !later_rubrics.is_empty();
            if later_rubrics.insert(label.rubric_version.and_then(|id| rubric_of.get(&id))) && !is_replaced {
                latest.push(label);
            }
        }
        latest.reverse();
        Ok(latest)
    }

    /// By grader and criterion.
    pub async fn labels_without_rubric(&mut self) -> Result<Vec<LabelsWithoutRubric>> {
        let sql = "SELECT grader_id, criterion, value, MAX(created_at) AS created_at FROM machine_labels
                   WHERE rubric_version_id IS NULL AND criterion <> $1 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3";
        self.all(sql, params![OUTCOME]).await
    }
}

impl Tx {
    /// Adds the grader if its name and version are new.
    pub async fn grader_id(&mut self, Grader { name, version, kind }: &Grader) -> Result<GraderId> {
        let sql = "INSERT INTO graders (name, version, kind) VALUES ($1, $2, $3)
                   ON CONFLICT (name, version) DO UPDATE SET kind = $3 RETURNING id";
        self.one(sql, params![name, version, kind.key()]).await
    }

    pub async fn insert_machine_labels(
        &mut self,
        grader: GraderId,
        trajectory: TrajectoryId,
        rubric_version: Option<RubricVersionId>,
        answers: &[Answer],
    ) -> Result<()> {
        let rows = answers
            .iter()
            .map(|answer| answer_row(params![grader, trajectory, rubric_version, now()], answer));
        let sql = format!(
            "INSERT INTO machine_labels (grader_id, trajectory_id, rubric_version_id, created_at, {ANSWER}) VALUES {{}}"
        );
        self.insert_all(&sql, rows.collect::<Result<_>>()?).await
    }

    pub async fn give_labels_rubric(
        &mut self,
        labels: &LabelsWithoutRubric,
        version: RubricVersionId,
    ) -> Result<()> {
        let sql = "UPDATE machine_labels SET rubric_version_id = $4
                   WHERE rubric_version_id IS NULL AND grader_id = $1 AND criterion = $2 AND value = $3";
        self.execute(sql, params![labels.grader, &labels.criterion, &labels.value, version]).await.map(drop)
    }
}
