//! Suites and their tasks. The caller holds the suites' lock to change them.

use stepmark_model::{DEFAULT_SUITE, Result, RunId, Suite, Task, TaskKey, TrajectoryId, TriedTask};

use crate::db::{FromRow, from_row, params, to_json};
use crate::{Conn, Tx};

from_row!(Suite { name, version, settings: json });
from_row!(TaskKey { suite, task });
from_row!(TriedTask { key: nested, statement });

/// Pads each run of digits, so that text order is the order that people expect.
pub(crate) fn natural_order(task: &str) -> String {
    let characters: Vec<char> = task.chars().take(200).collect();
    let runs = characters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(String::from_iter)
        .map(|run| if run.starts_with(|c: char| c.is_ascii_digit()) { format!("{run:0>10}") } else { run })
        .collect()
}

/// The suite that the trajectory `t` in the run `r` was put in. One that is only named after its run is the default suite.
fn declared_suite() -> String {
    format!(
        "CASE WHEN t.suite = r.name AND t.suite NOT IN (SELECT name FROM suites) THEN '{DEFAULT_SUITE}' ELSE t.suite END"
    )
}

/// The suite that its task belongs to. A run of a regression suite tries the tasks that this refers to, or once did.
pub(crate) fn suite_of() -> String {
    format!(
        "CASE WHEN t.suite IN (SELECT suite FROM tasks WHERE origin <> suite)
         THEN (SELECT CASE WHEN COUNT(k.definition) = 1 THEN MIN(CASE WHEN k.definition IS NOT NULL THEN k.origin END)
                           WHEN COUNT(*) = 1 THEN MIN(k.origin) ELSE t.suite END
               FROM tasks k WHERE k.suite = t.suite AND k.task = t.task AND NOT EXISTS
                   (SELECT 1 FROM tasks o WHERE o.suite = k.suite AND o.origin = k.origin AND o.task = k.task AND o.version > k.version))
         ELSE {} END",
        declared_suite()
    )
}

/// The statement of its task. A run that names a suite is taken at its word, even if the suite only refers to the task.
pub(crate) fn statement_of() -> String {
    format!(
        "CASE WHEN t.suite = {} OR {} = '{DEFAULT_SUITE}' THEN t.statement END",
        suite_of(),
        declared_suite()
    )
}

impl Conn {
    /// Those that have tasks or settings.
    pub async fn suites(&mut self) -> Result<Vec<Suite>> {
        self.all("SELECT name, version, settings FROM suites ORDER BY name", params![]).await
    }

    /// With the default settings if it has none.
    pub async fn suite(&mut self, name: &str) -> Result<Suite> {
        let found = self
            .optional("SELECT name, version, settings FROM suites WHERE name = $1", params![name])
            .await?;
        Ok(found.unwrap_or_else(|| Suite { name: name.to_owned(), ..Suite::default() }))
    }

    /// Each suite that trajectories are in, and how many.
    pub async fn suites_in_use(&mut self) -> Result<Vec<(String, i64)>> {
        let sql = format!(
            "SELECT {} AS suite, COUNT(*) AS trajectories FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE t.task IS NOT NULL GROUP BY 1",
            suite_of()
        );
        self.pairs(["suite", "trajectories"], &sql, params![]).await
    }

    /// The suites that a run's trials were put in.
    pub async fn declared_suites(&mut self, run: RunId) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT {} FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE r.id = $1 AND t.task IS NOT NULL",
            declared_suite()
        );
        self.all(&sql, params![run]).await
    }

    pub async fn trajectory_suite(&mut self, trajectory: TrajectoryId) -> Result<String> {
        self.one(
            &format!(
                "SELECT {} FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE t.id = $1",
                suite_of()
            ),
            params![trajectory],
        )
        .await
    }

    /// What a suite holds, now or at a version. A task that it only refers to has an empty definition.
    pub async fn tasks(&mut self, suite: &str, version: Option<i64>) -> Result<Vec<(TaskKey, Task)>> {
        let sql = "SELECT origin AS suite, task, definition FROM tasks k WHERE k.suite = $1 AND definition IS NOT NULL AND version =
                   (SELECT MAX(version) FROM tasks o WHERE o.suite = k.suite AND o.origin = k.origin AND o.task = k.task AND o.version <= $2)";
        let rows = self.rows(sql, params![suite, version.unwrap_or(i64::MAX)]).await?;
        let mut tasks: Vec<(TaskKey, Task)> = rows
            .iter()
            .map(|row| Ok((TaskKey::from_row(row)?, row.json("definition")?)))
            .collect::<Result<_>>()?;
        tasks.sort_by_cached_key(|(key, _)| (key.suite.clone(), natural_order(&key.task)));
        Ok(tasks)
    }

    pub async fn task(&mut self, key: &TaskKey) -> Result<Option<Task>> {
        let sql = "SELECT definition FROM tasks WHERE suite = $1 AND origin = $1 AND task = $2 ORDER BY version DESC LIMIT 1";
        self.rows(sql, params![&key.suite, &key.task])
            .await?
            .first()
            .map_or(Ok(None), |row| row.json("definition"))
    }

    /// Each task that a run has tried, with the run's id: of one run or of all.
    pub async fn tried_tasks(&mut self, run: Option<RunId>) -> Result<Vec<(RunId, TriedTask)>> {
        let sql = format!(
            "SELECT DISTINCT r.id, {} AS suite, t.task, {} AS statement FROM trajectories t JOIN runs r ON r.id = t.run_id
             WHERE t.task IS NOT NULL AND ($1 IS NULL OR r.id = $1) ORDER BY 1, 2, 3",
            suite_of(),
            statement_of()
        );
        self.all_by("id", &sql, params![run]).await
    }

    /// The ids of the default suite's mastered tasks, each with a statement.
    pub async fn mastered_statements(&mut self) -> Result<Vec<(String, String)>> {
        self.pairs(
            ["task", "statement"],
            "SELECT task, statement FROM mastered_statements ORDER BY 1, 2",
            params![],
        )
        .await
    }

    /// Each suite that a run was moved out of, after the run's id.
    pub async fn former_suites(&mut self) -> Result<Vec<(RunId, String)>> {
        self.pairs(["run_id", "suite"], "SELECT run_id, suite FROM former_suites", params![]).await
    }
}

impl Tx {
    pub async fn save_suite(&mut self, Suite { name, version, settings }: &Suite) -> Result<()> {
        let sql = "INSERT INTO suites (name, version, settings) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET version = $2, settings = $3";
        self.execute(sql, params![name, *version, &to_json(settings)?]).await.map(drop)
    }

    /// Makes it a suite of its own, even for a run of the same name.
    pub async fn keep_suite(&mut self, name: &str) -> Result<()> {
        let Suite { version, settings, .. } = Suite::default();
        let sql =
            "INSERT INTO suites (name, version, settings) VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING";
        self.execute(sql, params![name, version, &to_json(&settings)?]).await.map(drop)
    }

    /// A task with no definition is taken out.
    pub async fn insert_tasks(&mut self, suite: &Suite, tasks: &[(TaskKey, Option<Task>)]) -> Result<()> {
        let row = |(key, task): &(TaskKey, Option<Task>)| {
            Ok(params![
                &suite.name,
                &key.suite,
                &key.task,
                suite.version,
                &task.as_ref().map(to_json).transpose()?
            ])
        };
        self.insert_all(
            "INSERT INTO tasks (suite, origin, task, version, definition) VALUES {}",
            tasks.iter().map(row).collect::<Result<_>>()?,
        )
        .await
    }

    pub async fn note_mastered(&mut self, task: &TriedTask) -> Result<()> {
        if task.key.is_declared() || task.statement.is_none() {
            return Ok(());
        }
        let sql = "INSERT INTO mastered_statements (task, statement) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(sql, params![&task.key.task, &task.statement]).await.map(drop)
    }

    pub async fn forget_mastered(&mut self, task: &str) -> Result<()> {
        self.execute("DELETE FROM mastered_statements WHERE task = $1", params![task]).await.map(drop)
    }

    pub async fn note_former_suite(&mut self, run: RunId, suite: &str) -> Result<()> {
        let sql = "INSERT INTO former_suites (run_id, suite) SELECT id, $2 FROM runs WHERE id = $1 ON CONFLICT DO NOTHING";
        self.execute(sql, params![run, suite]).await.map(drop)
    }

    /// A task's checkpoints go with its last run.
    pub async fn move_run_to_suite(&mut self, run: RunId, suite: &str) -> Result<()> {
        let of_task =
            "SELECT 1 FROM trajectories t WHERE t.suite = checkpoints.suite AND t.task = checkpoints.task";
        let sql = format!(
            "UPDATE checkpoints SET suite = $2 WHERE EXISTS ({of_task} AND t.run_id = $1) AND NOT EXISTS ({of_task} AND t.run_id <> $1)"
        );
        self.execute(&sql, params![run, suite]).await?;
        self.lock_trajectories("run_id = $1", run.into()).await?;
        // Cached records hold the suite.
        self.execute(
            "UPDATE trajectories SET suite = $2, revision = revision + 1 WHERE run_id = $1",
            params![run, suite],
        )
        .await
        .map(drop)
    }
}
