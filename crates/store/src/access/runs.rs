//! Runs that are hidden whole.

use stepmark_model::{Error, ErrorKind, Result, RunId, Worklist, phrase};

use super::Viewing;
use crate::Conn;
use crate::db::params;

impl Conn {
    pub async fn hides_any_run(&mut self, viewer: impl Viewing) -> Result<bool> {
        Ok(self.rules(viewer).await?.hides_any_run())
    }

    /// If any run is hidden or out of reach, the names of the others.
    pub async fn runs_left_visible(&mut self, viewer: impl Viewing) -> Result<Option<Vec<String>>> {
        let rules = self.rules(viewer).await?;
        if !rules.hides_any_run() && !self.is_narrowed() {
            return Ok(None);
        }
        self.all(&format!("SELECT name FROM runs WHERE {}", rules.run_is_visible("id")), params![])
            .await
            .map(Some)
    }

    /// A comparison's queue is named after its runs. Each such name goes, or the one that went would tell.
    pub async fn hide_runs_in_name(&mut self, viewer: impl Viewing, worklist: &mut Worklist) -> Result<()> {
        let sql = "SELECT EXISTS (SELECT 1 FROM worklists WHERE id = $1 AND compares IS NOT NULL)";
        if self.one(sql, params![worklist.id]).await? && self.hides_any_run(viewer).await? {
            worklist.name = format!("#{}", worklist.id);
        }
        Ok(())
    }

    /// A hidden run answers as a missing one does, or its name could be found by trying.
    pub async fn visible_run(&mut self, viewer: impl Viewing, run: &str) -> Result<RunId> {
        let Some(hidden) = self.rules(viewer).await?.hidden_runs() else {
            return self.require_run(run).await;
        };
        let sql = format!("SELECT id FROM runs WHERE name = $1 AND id NOT IN ({hidden})");
        self.optional(&sql, params![run]).await?.ok_or_else(|| {
            let message = phrase!(
                "No run named “{run}” is open to you. A queue or round of yours hides some runs while it may still ask you for a review.",
                "没有名为“{run}”且对你开放的运行。你所在的队列或轮次在仍可能需要你评审期间，会隐藏部分运行。"
            );
            Error::new(ErrorKind::NotFound, message)
        })
    }
}
