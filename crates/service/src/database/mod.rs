//! Backup, restore and check.

mod upgrade;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use stepmark_model::{Error, ErrorKind, Result, Role, phrase};
use stepmark_store::JobScope;

use crate::access::Viewer;
use crate::{Actor, Service};

/// What a new database holds before anyone has used it: the built-in rubrics, and the first admin's link.
const WHEN_NEW: [(&str, i64); 3] = [("rubric_versions", 2), ("settings", 1), ("invitations", 1)];

/// These keys are the CLI's JSON.
#[derive(serde::Serialize)]
pub struct Checked {
    pub ok: bool,
    /// By table.
    pub rows: BTreeMap<&'static str, i64>,
    pub faults: Vec<String>,
}

impl Service {
    async fn audit(&self, actor: &Actor, action: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.audit(actor.name(), action, "").await?;
        tx.commit().await
    }

    pub async fn back_up(&self, actor: &Actor, path: &Path) -> Result<()> {
        actor.require(Role::Admin)?;
        self.store.back_up(path).await?;
        // A full disk is just when a backup is wanted, so it stands even if the log cannot say so.
        self.audit(actor, "backup").await.or_else(|error| {
            tracing::warn!(%error, "the backup was written, and is not in the audit log");
            Ok(())
        })
    }

    /// The store must have been opened alone.
    pub async fn restore(&self, actor: &Actor, path: &Path, overwrite: bool) -> Result<()> {
        actor.require(Role::Admin)?;
        let counts = self.store.read().await?.row_counts().await.map_err(|error| {
            let advice = phrase!(
                "The database cannot be read, so move it aside and restore into a new one",
                "无法读取数据库，请将其移走，再恢复到新数据库"
            );
            Error::invalid(error.message.at(&advice))
        })?;
        if !overwrite && counts.iter().any(|count| count.1 > 0 && !WHEN_NEW.contains(count)) {
            return Err(Error::invalid(phrase!(
                "The database holds data. Add --overwrite to replace all of it. Nothing was changed.",
                "数据库中已有数据。如需全部替换，请加上 --overwrite。未做任何更改。"
            )));
        }
        self.store.restore(path).await?;
        self.audit(actor, "restore").await?;
        self.finish_upgrade().await?;
        self.finish_jobs(JobScope::AllTrajectories).await
    }

    /// Reads every table and every stored record, and finds the span of every label.
    pub async fn check(&self, actor: &Actor) -> Result<Checked> {
        actor.require(Role::Admin)?;
        let unreadable =
            |error: Error| Checked { ok: false, rows: BTreeMap::new(), faults: vec![error.to_string()] };
        Ok(self.read_everything().await.unwrap_or_else(unreadable))
    }

    async fn read_everything(&self) -> Result<Checked> {
        let mut conn = self.store.read().await?;
        let (mut faults, rows, ids) =
            (conn.faults().await?, conn.row_counts().await?, conn.all_trajectory_ids().await?);
        faults.extend(conn.rubric_versions().await.err().map(|error| format!("Rubrics: {error}")));
        drop(conn);
        for id in ids {
            let labelled = self.store.read().await?.labelled_spans(id).await?;
            let read = match self.read_piece(Viewer::SYSTEM, id).await {
                Ok(_) if labelled.is_empty() => continue,
                Ok(_) => self.read_record(Viewer::SYSTEM, id).await,
                Err(error) => Err(error),
            };
            match read {
                Ok(record) => {
                    let spans: HashSet<&String> =
                        record.story.nodes.iter().map(|node| &node.span.id).collect();
                    let lost = labelled.iter().filter(|span| !spans.contains(span));
                    faults.extend(lost.map(|span| {
                        format!("Trajectory {id}: labels point at the span “{span}”, which it does not have")
                    }));
                }
                Err(error) if error.kind == ErrorKind::NotFound => {}
                Err(error) => faults.push(format!("Trajectory {id}: {error}")),
            }
        }
        Ok(Checked { ok: faults.is_empty(), rows: rows.into_iter().collect(), faults })
    }
}
