//! The record of each export.

use stepmark_model::{ExportId, ExportRecord, Result};

use crate::db::{params, to_json};
use crate::{Conn, Tx};

impl Conn {
    /// The newest first, from the one with the id `from` back.
    pub async fn exports(&mut self, from: ExportId, limit: i64) -> Result<Vec<ExportRecord>> {
        let rows = self
            .rows(
                "SELECT id, record FROM exports WHERE id <= $1 ORDER BY id DESC LIMIT $2",
                params![from, limit],
            )
            .await?;
        rows.iter().map(|row| Ok(ExportRecord { id: row.get("id")?, ..row.json("record")? })).collect()
    }
}

impl Tx {
    /// Returns its id.
    pub async fn insert_export(&mut self, record: &ExportRecord) -> Result<ExportId> {
        self.one("INSERT INTO exports (record) VALUES ($1) RETURNING id", params![&to_json(record)?]).await
    }

    pub async fn update_export(&mut self, record: &ExportRecord) -> Result<()> {
        self.execute("UPDATE exports SET record = $2 WHERE id = $1", params![record.id, &to_json(record)?])
            .await
            .map(drop)
    }
}
