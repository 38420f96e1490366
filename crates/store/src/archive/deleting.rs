//! Deleting queues, rounds, rubrics, suites, cases and graders, and counting first what rests on them.

use stepmark_model::{
    CaseId, Checkpoint, DEFAULT_SUITE, GraderId, Loss, Losses, Result, RubricId, WorklistId,
};

use crate::db::Param;
use crate::rubrics::HIGHEST_RUBRIC_ID;
use crate::{Conn, Tx};

const OF_RUBRIC: &str = "rubric_version_id IN (SELECT id FROM rubric_versions WHERE rubric_id = $1)";

/// What rests on something.
#[derive(Default)]
pub struct Dependents {
    /// People's reviews and verdicts, begun or finished.
    pub labels: i64,
    /// What would go with it.
    pub losses: Losses,
}

impl Conn {
    /// Each of `labels` and `losses` is a table with its condition on `$1`.
    async fn dependents(
        &mut self,
        key: Param,
        labels: &[&str],
        losses: &[(Loss, &str)],
    ) -> Result<Dependents> {
        let mut found = Dependents::default();
        for rows in labels {
            found.labels +=
                self.one::<i64>(&format!("SELECT COUNT(*) FROM {rows}"), vec![key.clone()]).await?;
        }
        for (loss, rows) in losses {
            found
                .losses
                .add(*loss, self.one(&format!("SELECT COUNT(*) FROM {rows}"), vec![key.clone()]).await?);
        }
        Ok(found)
    }

    pub async fn dependents_of_worklist(&mut self, id: WorklistId) -> Result<Dependents> {
        let labels = ["reviews WHERE worklist_id = $1", "decisions WHERE worklist_id = $1"];
        let losses = [
            (Loss::Items, "items WHERE worklist_id = $1 AND gold_of IS NULL"),
            (Loss::Skips, "skips WHERE item_id IN (SELECT id FROM items WHERE worklist_id = $1)"),
        ];
        self.dependents(id.into(), &labels, &losses).await
    }

    pub async fn dependents_of_rubric(&mut self, rubric: RubricId) -> Result<Dependents> {
        let [reviews, decisions, machine_labels] =
            ["reviews", "decisions", "machine_labels"].map(|table| format!("{table} WHERE {OF_RUBRIC}"));
        let losses = [
            (Loss::Versions, "rubric_versions WHERE rubric_id = $1"),
            (Loss::MachineLabels, &machine_labels),
        ];
        self.dependents(rubric.into(), &[&reviews, &decisions], &losses).await
    }

    pub async fn dependents_of_suite(&mut self, name: &str) -> Result<Dependents> {
        let keys =
            format!("SELECT '{}' || CAST(id AS TEXT) FROM checkpoints WHERE suite = $1", Checkpoint::PREFIX);
        let answers = format!("drafts WHERE criterion IN ({keys})");
        let mut found = self
            .dependents(name.into(), &[&answers], &[(Loss::Checkpoints, "checkpoints WHERE suite = $1")])
            .await?;
        found.losses.add(Loss::Tasks, self.tasks(name, None).await?.len() as i64);
        found.losses.add(Loss::Versions, self.suite(name).await?.version);
        Ok(found)
    }

    pub async fn dependents_of_case(&mut self, id: CaseId) -> Result<Dependents> {
        self.dependents(id.into(), &[], &[(Loss::Versions, "case_versions WHERE case_id = $1")]).await
    }

    pub async fn dependents_of_grader(&mut self, id: GraderId) -> Result<Dependents> {
        self.dependents(id.into(), &[], &[(Loss::MachineLabels, "machine_labels WHERE grader_id = $1")]).await
    }
}

impl Tx {
    async fn execute_each(&mut self, key: Param, statements: &[&str]) -> Result<()> {
        for sql in statements {
            self.execute(sql, vec![key.clone()]).await?;
        }
        Ok(())
    }

    pub async fn delete_worklist(&mut self, id: WorklistId) -> Result<()> {
        let statements =
            ["UPDATE worklists SET follows = NULL WHERE follows = $1", "DELETE FROM worklists WHERE id = $1"];
        self.execute_each(id.into(), &statements).await?;
        self.delete_jobs_on_worklist(id).await
    }

    pub async fn delete_rubric(&mut self, rubric: RubricId) -> Result<()> {
        let highest = self.highest_rubric_id().await?;
        self.save_setting(HIGHEST_RUBRIC_ID, &highest).await?;
        let labels = format!("DELETE FROM machine_labels WHERE {OF_RUBRIC}");
        let practice = format!("DELETE FROM worklists WHERE kind = 'practice' AND {OF_RUBRIC}");
        self.execute_each(
            rubric.into(),
            &[&labels, &practice, "DELETE FROM rubric_versions WHERE rubric_id = $1"],
        )
        .await
    }

    /// Its trajectories go to the default suite.
    pub async fn delete_suite(&mut self, name: &str) -> Result<()> {
        self.move_trajectories_of_suite(name, DEFAULT_SUITE).await?;
        let statements = [
            "DELETE FROM checkpoints WHERE suite = $1",
            "DELETE FROM former_suites WHERE suite = $1",
            "DELETE FROM tasks WHERE suite = $1 OR origin = $1",
            "DELETE FROM suites WHERE name = $1",
        ];
        self.execute_each(name.into(), &statements).await
    }

    pub async fn delete_case(&mut self, id: CaseId) -> Result<()> {
        self.execute_each(
            id.into(),
            &["DELETE FROM case_versions WHERE case_id = $1", "DELETE FROM cases WHERE id = $1"],
        )
        .await
    }

    pub async fn delete_grader(&mut self, id: GraderId) -> Result<()> {
        self.execute_each(
            id.into(),
            &["DELETE FROM machine_labels WHERE grader_id = $1", "DELETE FROM graders WHERE id = $1"],
        )
        .await
    }
}
