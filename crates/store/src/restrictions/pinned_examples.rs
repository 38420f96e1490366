//! An example that was pinned in a rubric from a run is read only by those who reach that run. Others get a
//! stand-in, which turns back into the example when they save the rubric.

use std::collections::HashMap;

use stepmark_model::{Result, Rubric, TrajectoryId, WITHHELD_EXAMPLE};

use super::hash_of;
use crate::db::params;
use crate::{Conn, Tx};

impl Conn {
    pub(crate) async fn withhold_examples(&mut self, rubrics: Vec<&mut Rubric>) -> Result<()> {
        let Some(reach) = self.reach() else { return Ok(()) };
        // A guest reads only what is handed to them.
        let is_closed = if reach.guest.is_some() { "TRUE".to_owned() } else { reach.is_closed_run("run_id") };
        let sql =
            format!("SELECT text_hash, MIN(id) AS id FROM pinned_examples WHERE {is_closed} GROUP BY 1");
        let closed: HashMap<String, i64> =
            self.pairs(["text_hash", "id"], &sql, params![]).await?.into_iter().collect();
        if closed.is_empty() {
            return Ok(());
        }
        for example in rubrics.into_iter().flat_map(Rubric::examples_mut) {
            if let Some(id) = closed.get(&hash_of(example)) {
                *example = format!("{WITHHELD_EXAMPLE}{id}");
            }
        }
        Ok(())
    }

    /// The rubric as it is to be stored.
    pub(crate) async fn with_withheld_examples(&mut self, mut rubric: Rubric) -> Result<Rubric> {
        for example in rubric.examples_mut() {
            let Some(id) = example.strip_prefix(WITHHELD_EXAMPLE).and_then(|id| id.parse::<i64>().ok())
            else {
                continue;
            };
            let hash: Option<String> =
                self.optional("SELECT text_hash FROM pinned_examples WHERE id = $1", params![id]).await?;
            let mut stored = self.widened().rubric_versions().await?;
            let mut texts = stored.iter_mut().flat_map(|version| version.rubric.examples_mut());
            if let Some(text) = texts.find(|text| Some(hash_of(text)) == hash) {
                example.clone_from(text);
            }
        }
        Ok(rubric)
    }
}

impl Tx {
    /// An example that is reworded or redacted is still from its run, unless it has just been pinned from another.
    pub async fn carry_pins(&mut self, before: &Rubric, after: &Rubric) -> Result<()> {
        let sql = "INSERT INTO pinned_examples (text_hash, run_id) SELECT $2, run_id FROM pinned_examples
                   WHERE text_hash = $1 AND NOT EXISTS (SELECT 1 FROM pinned_examples WHERE text_hash = $2)";
        for (old, new) in after.examples_changed_from(before) {
            self.execute(sql, params![&hash_of(old), &hash_of(new)]).await?;
        }
        Ok(())
    }

    pub async fn note_pinned_example(&mut self, text: &str, from: TrajectoryId) -> Result<()> {
        let sql = "INSERT INTO pinned_examples (text_hash, run_id) SELECT $1, run_id FROM trajectories WHERE id = $2
                   ON CONFLICT DO NOTHING";
        self.execute(sql, params![&hash_of(text), from]).await.map(drop)
    }
}
