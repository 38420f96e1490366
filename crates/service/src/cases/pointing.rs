//! The task that a case points to. It follows that task from suite to suite, and a lead can change it.

use stepmark_model::{
    Case, CaseId, Edit, Error, REGRESSION_SUITE, Result, Role, RunId, Task, TaskKey, TaskSet, TrajectoryId,
    TriedTask, phrase,
};
use stepmark_store::{Conn, Lock, Tx, case_topic};

use crate::access::Viewer;
use crate::input::clean_name;
use crate::suites::change_tasks;
use crate::{Actor, Service};

/// Keeps a task in the regression suite for as long as a case there points to it.
async fn update_regression_suite(tx: &mut Tx, actor: &Actor, key: &TaskKey) -> Result<()> {
    if key.suite == REGRESSION_SUITE {
        return Ok(());
    }
    let by_case = tx
        .widened()
        .cases(Viewer::SYSTEM)
        .await?
        .iter()
        .any(|case| case.regression && case.points_to == *key);
    // In the default suite, another task with this id may have joined as mastered.
    let is_mastered =
        !key.is_declared() && tx.mastered_statements().await?.iter().any(|(task, _)| *task == key.task);
    let row = (key.clone(), (by_case || is_mastered).then(Task::default));
    change_tasks(tx, actor, REGRESSION_SUITE, vec![row]).await.map(drop)
}

/// The trials that this case may be keeping from a release.
pub(crate) async fn trials_guarded_by(conn: &mut Conn, case: &Case) -> Result<Vec<TrajectoryId>> {
    if case.regression { conn.trials_of_task(&case.points_to).await } else { Ok(Vec::new()) }
}

/// The caller holds the suites' lock.
pub(crate) async fn add_to_regression(tx: &mut Tx, actor: &Actor, case: &Case) -> Result<()> {
    tx.forget_gate_notes(&case_topic(case.id)).await?;
    tx.add_to_regression(case.id).await?;
    update_regression_suite(tx, actor, &case.points_to).await
}

/// The caller holds the suites' lock.
pub(crate) async fn remove_from_regression(tx: &mut Tx, actor: &Actor, case: &Case) -> Result<()> {
    let act = phrase!(
        "The case “{id}” left the regression suite.",
        "案例“{id}”已移出回归任务集。",
        id = &case.case_id
    );
    let trials = trials_guarded_by(tx, case).await?;
    tx.note_on_gates(actor.name(), &case_topic(case.id), &act, &trials).await?;
    tx.remove_from_regression(case.id).await?;
    if case.regression {
        update_regression_suite(tx, actor, &case.points_to).await?;
    }
    Ok(())
}

async fn point(tx: &mut Tx, actor: &Actor, case: &Case, task: &TriedTask) -> Result<()> {
    tx.point_case(case.id, task).await?;
    if task.key == case.points_to {
        return Ok(());
    }
    if case.regression {
        update_regression_suite(tx, actor, &task.key).await?;
        update_regression_suite(tx, actor, &case.points_to).await?;
    }
    let TaskKey { suite, task } = &task.key;
    tx.audit(actor.name(), "point_case", &format!("{}: task {task} of {suite}", case.case_id)).await
}

/// The task's checks come too if its new suite has none, since they may be what catches the case.
async fn follow(tx: &mut Tx, actor: &Actor, case: &Case, task: &TriedTask) -> Result<()> {
    let checks = tx.task(&case.points_to).await?.filter(|checks| checks.is_for(&case.task()));
    if let Some(checks) = checks
        && tx.task(&task.key).await?.is_none()
    {
        let statement = task.statement.clone().filter(|_| !task.key.is_declared());
        change_tasks(
            tx,
            actor,
            &task.key.suite,
            vec![(task.key.clone(), Some(Task { statement, ..checks }))],
        )
        .await?;
    }
    point(tx, actor, case, task).await
}

async fn tried(conn: &mut Conn, run: Option<RunId>) -> Result<TaskSet> {
    Ok(conn.tried_tasks(run).await?.iter().map(|(_, task)| task).collect())
}

/// A case goes with the run that it was made of, or with the last run of its task. So does a mastered task.
/// The caller holds the suites' lock.
pub(crate) async fn move_run(tx: &mut Tx, actor: &Actor, run: RunId, suite: &str) -> Result<()> {
    let before = tried(tx, Some(run)).await?;
    tx.move_run_to_suite(run, suite).await?;
    let (after, of_all_runs) = (tried(tx, Some(run)).await?, tried(tx, None).await?);
    let moved = |old: &TriedTask| {
        let is_it = |new: &&TriedTask| new.key.task == old.key.task && new.key != old.key;
        let key = after.tasks().find(is_it).filter(|_| before.contains(old))?.key.clone();
        let statement = old.statement.clone().or_else(|| before.matching(old).next()?.0.statement.clone());
        Some(TriedTask { key, statement })
    };
    let cases = tx.cases(Viewer::SYSTEM).await?;
    let mut of_regression = Vec::new();
    for (key, _) in tx.tasks(REGRESSION_SUITE, None).await? {
        let old = TriedTask::from(key);
        let has_case = cases.iter().any(|case| case.regression && case.points_to == old.key);
        let Some(new) = moved(&old).filter(|new| !has_case && new.key.suite != REGRESSION_SUITE) else {
            continue;
        };
        // Where other runs stay behind, they are still held to it.
        if !of_all_runs.contains(&old) && old.key.suite != REGRESSION_SUITE {
            if !old.key.is_declared() {
                tx.forget_mastered(&old.key.task).await?;
            }
            tx.note_mastered(&new).await?;
            of_regression.extend([(old.key, None), (new.key, Some(Task::default()))]);
        }
    }
    change_tasks(tx, actor, REGRESSION_SUITE, of_regression).await?;
    for case in &cases {
        let old = case.task();
        if let Some(new) = moved(&old).filter(|_| case.run_id == run || !of_all_runs.contains(&old)) {
            follow(tx, actor, case, &new).await?;
        }
    }
    Ok(())
}

/// For cases from before they followed their tasks, or knew their statements.
pub(crate) async fn follow_own_trajectories(tx: &mut Tx, actor: &Actor) -> Result<()> {
    tx.lock(Lock::Suites).await?;
    for case in tx.cases(Viewer::SYSTEM).await? {
        let own = tx
            .listed(Viewer::SYSTEM, case.trajectory_id.as_slice())
            .await?
            .pop()
            .and_then(|row| row.tried_task());
        if let Some(task) = own {
            if task.key.suite != case.points_to.suite {
                tx.note_former_suite(case.run_id, &case.points_to.suite).await?;
            }
            follow(tx, actor, &case, &task).await?;
        }
    }
    Ok(())
}

/// The regression cases whose task no run has, and which therefore guard nothing.
pub(crate) async fn unmatched_cases(conn: &mut Conn, actor: &Actor) -> Result<Vec<Case>> {
    let mut cases = conn.cases(actor.viewer()?).await?;
    cases.retain(|case| case.regression);
    if !cases.is_empty() {
        let tried = tried(&mut conn.widened(), None).await?;
        cases.retain(|case| !tried.contains(&case.task()));
    }
    Ok(cases)
}

impl Service {
    /// The task must be one that a run has tried or a suite lists.
    pub async fn point_case(&self, actor: &Actor, id: CaseId, edit: impl Into<Edit<TaskKey>>) -> Result<()> {
        actor.require(Role::Lead)?;
        let Edit { seen, wanted } = edit.into();
        let wanted = TaskKey {
            suite: clean_name(&wanted.suite)?.to_owned(),
            task: self.stored_task_id(clean_name(&wanted.task)?).await?,
        };
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Suites).await?;
        let case =
            tx.case_versions(actor.viewer()?, id).await?.into_iter().next().ok_or_else(Error::not_found)?;
        let key = Edit { seen, wanted }.onto_whole(&case.points_to)?;
        let mut found: Vec<TriedTask> =
            tx.tried_tasks(None).await?.into_iter().map(|(_, task)| task).collect();
        found.retain(|task| task.key == key);
        if found.is_empty() && tx.task(&key).await?.is_none() {
            let TaskKey { suite, task } = &key;
            return Err(Error::invalid(phrase!(
                "No run or task list of the suite “{suite}” has a task “{task}”.",
                "任务集“{suite}”的运行和任务列表中都没有任务“{task}”。"
            )));
        }
        // If the id stands for several statements, it is the case's own or else the newest run's.
        let own = found.iter().find(|task| task.statement == case.statement);
        let task = own.or(found.last()).cloned().unwrap_or(key.into());
        point(&mut tx, actor, &case, &task).await?;
        self.commit_and_finish_jobs(tx).await
    }

    pub async fn unmatched_cases(&self, actor: &Actor) -> Result<Vec<Case>> {
        actor.require(Role::Reviewer)?;
        unmatched_cases(&mut self.store.read().await?, actor).await
    }
}
