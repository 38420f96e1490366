//! Cases and their versions. The caller holds the suites' lock to change them.

use stepmark_model::{Case, CaseId, CaseText, Keyed, Outcome, Result, TrajectoryId, TriedTask, UserId};

use crate::access::Rules;
use crate::db::{from_row, params, to_json};
use crate::{Conn, Tx, Viewing, now};

from_row!(Case {
    id,
    case_id,
    trajectory_id,
    run_id,
    points_to: nested,
    statement,
    regression,
    version,
    author,
    changed_at,
    text: json
});

/// A case tells what people made of its trajectory, so one that the viewer is to grade blind is left out.
/// It names its run too.
fn visible(rules: Rules, condition: &str) -> String {
    format!(
        "SELECT c.id, c.case_id, c.trajectory_id, c.run_id, c.suite, c.task, c.statement, c.regression, v.version, u.name AS author, v.created_at AS changed_at, v.text
         FROM cases c JOIN case_versions v ON v.case_id = c.id JOIN users u ON u.id = v.author_id
         WHERE COALESCE(c.trajectory_id, 0) NOT IN ({}) AND {} AND {condition} ORDER BY c.id DESC, v.version DESC",
        rules.blind(),
        rules.run_is_visible("c.run_id")
    )
}

impl Conn {
    /// Each as it stands, the newest first.
    pub async fn cases(&mut self, viewer: impl Viewing) -> Result<Vec<Case>> {
        let sql = visible(
            self.rules(viewer).await?,
            "v.version = (SELECT MAX(version) FROM case_versions WHERE case_id = c.id)",
        );
        let cases = self.all(&sql, params![viewer]).await?;
        self.without_hidden_answers(viewer, cases).await
    }

    /// The newest first.
    pub async fn case_versions(&mut self, viewer: impl Viewing, id: CaseId) -> Result<Vec<Case>> {
        let sql = visible(self.rules(viewer).await?, "c.id = $2");
        let versions = self.all(&sql, params![viewer, id]).await?;
        self.without_hidden_answers(viewer, versions).await
    }

    /// A case says what its task expects.
    async fn without_hidden_answers(
        &mut self,
        viewer: impl Viewing,
        mut cases: Vec<Case>,
    ) -> Result<Vec<Case>> {
        let tasks = self.tasks_with_hidden_answers(viewer).await?;
        cases.retain(|case| !tasks.contains(&case.task()));
        Ok(cases)
    }

    /// What code made of its trajectory, even if that has been deleted since.
    pub async fn code_outcome_of_case(&mut self, id: CaseId) -> Result<Option<Outcome>> {
        let sql = "SELECT COALESCE(t.code_outcome, c.code_outcome) FROM cases c LEFT JOIN trajectories t ON t.id = c.trajectory_id WHERE c.id = $1";
        Ok(self.one::<Option<String>>(sql, params![id]).await?.and_then(|key| Outcome::from_key(&key)))
    }
}

impl Tx {
    /// Nothing, if the case id is taken.
    pub async fn insert_case(
        &mut self,
        case_id: &str,
        trajectory: TrajectoryId,
        task: &TriedTask,
    ) -> Result<Option<CaseId>> {
        let sql = "INSERT INTO cases (case_id, trajectory_id, run_id, suite, task, statement, regression)
                   SELECT $1, id, run_id, $3, $4, $5, FALSE FROM trajectories WHERE id = $2 ON CONFLICT DO NOTHING RETURNING id";
        self.optional(sql, params![case_id, trajectory, &task.key.suite, &task.key.task, &task.statement])
            .await
    }

    pub async fn insert_case_version(&mut self, id: CaseId, text: &CaseText, author: UserId) -> Result<()> {
        let sql = "INSERT INTO origins (kind, subject, run_id) SELECT 'case', id, run_id FROM cases WHERE id = $1 ON CONFLICT DO NOTHING";
        self.execute(sql, params![id]).await?;
        let sql = "INSERT INTO case_versions (case_id, version, text, author_id, created_at) SELECT $1, COALESCE(MAX(version), 0) + 1, $2, $3, $4 FROM case_versions WHERE case_id = $1";
        self.execute(sql, params![id, &to_json(text)?, author, now()]).await.map(drop)
    }

    pub async fn point_case(&mut self, id: CaseId, TriedTask { key, statement }: &TriedTask) -> Result<()> {
        let sql = "UPDATE cases SET suite = $2, task = $3, statement = $4 WHERE id = $1";
        self.execute(sql, params![id, &key.suite, &key.task, statement]).await.map(drop)
    }

    pub async fn add_to_regression(&mut self, id: CaseId) -> Result<()> {
        self.execute("UPDATE cases SET regression = TRUE WHERE id = $1", params![id]).await.map(drop)
    }

    pub async fn remove_from_regression(&mut self, id: CaseId) -> Result<()> {
        self.execute("UPDATE cases SET regression = FALSE WHERE id = $1", params![id]).await.map(drop)
    }
}
