//! Remembers which files gave a run only part of their records, until a later import makes up for it.

use std::collections::{BTreeMap, BTreeSet};

use stepmark_model::{Problem, Result, Role};
use stepmark_store::LossyFile;

use super::reader::Feed;
use crate::runs::require_run;
use crate::{Actor, Service};

pub struct FileRead {
    /// Its stem, or the name that stands in for it.
    pub file: String,
    /// By run, the fingerprints of its trajectories.
    pub gave: BTreeMap<String, BTreeSet<i64>>,
    /// If it lost records, the place among the import's problems of the first that says so.
    pub loss: Option<usize>,
}

/// Whether a file is another try at a lossy one: it has all of that one's trajectories, and its name or more.
fn takes_place_of(lossy: &LossyFile, file: &str, gave: &BTreeSet<i64>) -> bool {
    let has_more = !lossy.gave.is_empty() && gave.len() > lossy.gave.len();
    !gave.is_empty() && gave.is_superset(&lossy.gave) && (lossy.file == file || has_more)
}

impl Service {
    /// Until [`Service::end_files`], those runs are not whole.
    pub(super) async fn begin_files(&self, feeds: Vec<Feed>) -> Result<()> {
        if feeds.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.write_bulk().await?;
        for (run, file) in feeds {
            tx.begin_file(&run, &file).await?;
        }
        tx.commit().await
    }

    pub(super) async fn end_files(
        &self,
        import: i64,
        files: &[FileRead],
        problems: &[Problem],
    ) -> Result<()> {
        let mut by_run: BTreeMap<&String, Vec<&FileRead>> = BTreeMap::new();
        for read in files {
            read.gave.keys().for_each(|run| by_run.entry(run).or_default().push(read));
        }
        for (run, files) in by_run {
            let mut tx = self.store.write_bulk().await?;
            for read in &files {
                tx.end_file(run, &read.file).await?;
            }
            if let Some(id) = tx.run_id(run).await? {
                for earlier in tx.lossy_files(id).await? {
                    let is_repeated = |read: &FileRead| {
                        read.loss.is_some() && read.file == earlier.file && read.gave[run] == earlier.gave
                    };
                    if files.iter().any(|read| {
                        is_repeated(read) || takes_place_of(&earlier, &read.file, &read.gave[run])
                    }) {
                        tx.delete_lossy_file(earlier.id).await?;
                    }
                }
                for read in files {
                    let Some(loss) = read.loss else { continue };
                    tx.insert_lossy_file(id, &read.file, import, &problems[loss].message, &read.gave[run])
                        .await?;
                }
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// A lead's word that a file which could not be read holds nothing that the run lacks.
    pub async fn dismiss_file(&self, actor: &Actor, run: &str, file: &str) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        let id = require_run(&mut tx, run).await?;
        let missing = tx.missing_parts(Some(run)).await?;
        if !missing.iter().any(|(_, part)| part.dismissible_file() == Some(file)) {
            return Ok(());
        }
        tx.end_file(run, file).await?;
        for lossy in tx.lossy_files(id).await? {
            if lossy.file == file && lossy.gave.is_empty() {
                tx.delete_lossy_file(lossy.id).await?;
            }
        }
        tx.audit(actor.name(), "dismiss_file", &format!("{run}: {file}")).await?;
        tx.commit().await
    }

    /// A lead's word that the run lacks nothing that 0.1.0 deleted, which Stepmark itself cannot tell.
    pub async fn dismiss_earlier_deletions(&self, actor: &Actor, run: &str) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        let id = require_run(&mut tx, run).await?;
        if tx.forget_earlier_deletions(id).await? {
            tx.audit(actor.name(), "dismiss_earlier_deletions", run).await?;
        }
        tx.commit().await
    }
}
