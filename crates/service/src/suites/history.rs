//! How each task has done in each run.

use std::collections::HashMap;

use stepmark_analysis::estimate::Tally;
use stepmark_analysis::report::TaskHistory;
use stepmark_model::{Result, RunId};
use stepmark_store::{Conn, TaskResult};

use crate::Actor;

pub(crate) async fn history(conn: &mut Conn, actor: &Actor, suite: Option<&str>) -> Result<Vec<TaskHistory>> {
    let runs: HashMap<RunId, (String, bool)> =
        conn.runs().await?.into_iter().map(|run| (run.id, (run.name, run.about.control))).collect();
    let entry = |TaskResult { run_id, is_run_hidden, task, passed, trials }| {
        let (run, is_control) = runs.get(&run_id)?.clone();
        Some(TaskHistory {
            run_id,
            run: if is_run_hidden { None } else { Some(run) },
            is_control,
            task,
            tally: Tally { passed: passed as usize, trials: trials as usize },
        })
    };
    Ok(conn.task_results(actor.viewer()?, suite).await?.into_iter().filter_map(entry).collect())
}
