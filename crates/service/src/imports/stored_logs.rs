//! Finds the unfinished Inspect logs among those that were imported before anything checked.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use stepmark_formats::missing_trials;
use stepmark_model::{LostRecords, Result};
use stepmark_store::trajectory_fingerprint;

use super::losses::gave_more;
use crate::Service;
use crate::access::Viewer;

impl Service {
    pub(crate) async fn note_unfinished_inspect_logs(&self) -> Result<()> {
        let stored = self.store.read().await?.trajectories_in_format("inspect").await?;
        let imports = self.store.read().await?.latest_imports(i64::MAX).await?;
        for of_run in stored.chunk_by(|a, b| a.0 == b.0) {
            // Each sample's source repeats its log's header.
            let mut logs: BTreeMap<String, (Value, BTreeSet<i64>)> = BTreeMap::new();
            for (_, id) in of_run {
                let about = self.store.read().await?.trajectory(*id).await?;
                // One that cannot be read is reported as damaged.
                let Ok(piece) = self.read_piece(Viewer::SYSTEM, *id).await else { continue };
                for header in piece.sources {
                    let log = format!("{}{}", header["eval"], header["status"]);
                    let (_, samples) = logs.entry(log).or_insert((header, BTreeSet::new()));
                    samples.insert(trajectory_fingerprint(&about.source_id, &about.digest));
                }
            }
            let name = &of_run[0].0;
            let import =
                imports.iter().find(|import| import.report.iter().any(|report| report.runs.contains(name)));
            let mut tx = self.store.write().await?;
            let Some((run, import)) = tx.run_id(name).await?.zip(import) else { continue };
            let noted = tx.lossy_files(run).await?;
            for (header, gave) in logs.values() {
                let is_made_up_for = logs.values().any(|(_, other)| gave_more(other, gave));
                if let Some(reason) = missing_trials(header, gave.len())
                    && !is_made_up_for
                    && !noted.iter().any(|lossy| lossy.gave == *gave)
                {
                    let lost = LostRecords {
                        file: name.clone(),
                        import: import.id,
                        reason,
                        gave_any: true,
                        is_cut: true,
                    };
                    tx.insert_lossy_file(run, &lost, gave).await?;
                }
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
