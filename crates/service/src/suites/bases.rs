//! Which run is another's base, for reports and screening alike.

use std::collections::HashSet;

use stepmark_analysis::report::TaskHistory;
use stepmark_analysis::trend::previous_run;
use stepmark_model::{Result, RunId, TaskSet, ThingKind};
use stepmark_store::{Conn, StoredRun};

pub(crate) struct Bases {
    runs: Vec<StoredRun>,
    visible: HashSet<RunId>,
    /// Less the archived runs.
    history: Vec<TaskHistory>,
}

impl Bases {
    /// `history` is that of the suites concerned.
    pub async fn load(conn: &mut Conn, mut history: Vec<TaskHistory>) -> Result<Bases> {
        let archived = conn.archived_keys(ThingKind::Run).await?;
        let visible = history.iter().filter(|each| each.run.is_some()).map(|each| each.run_id).collect();
        history.retain(|each| !archived.contains(&each.run_id.to_string()));
        Ok(Bases { runs: conn.runs().await?, visible, history })
    }

    fn run(&self, id: RunId) -> Option<&StoredRun> {
        self.runs.iter().find(|run| run.id == id)
    }

    /// The one that a lead has named, while it has outcomes in the suite that the viewer may see.
    pub fn named(&self, run: RunId) -> Option<&StoredRun> {
        self.run(self.run(run)?.base_id?).filter(|base| self.visible.contains(&base.id))
    }

    /// The one that a lead has named, or else the previous run of the same `tasks`. A control has none by itself.
    pub fn of(&self, run: RunId, tasks: &TaskSet) -> Option<&StoredRun> {
        let previous = || {
            previous_run(&self.history, run, tasks)
                .filter(|_| self.run(run).is_some_and(|run| !run.about.control))
        };
        self.named(run).or_else(|| self.run(previous()?))
    }
}
