//! The history of imports.

mod segments;

pub use self::segments::{Arrival, Channel, Identity, Known, Load, Located};

use stepmark_model::{ImportId, ImportReport, Result, TrajectoryId};

use crate::db::{bind_list, from_row, params, to_json};
use crate::{Conn, Tx, now};

pub struct Import {
    pub id: ImportId,
    /// The files, as the user named them.
    pub name: String,
    pub actor: String,
    pub started_at: i64,
    /// Absent while it runs, and if it was cut off.
    pub report: Option<ImportReport>,
}

from_row!(Import { id, name, actor, started_at, report: json });
const IMPORT: &str = "SELECT id, name, actor, started_at, report FROM imports";

impl Conn {
    pub async fn import(&mut self, id: ImportId) -> Result<Import> {
        self.one(&format!("{IMPORT} WHERE id = $1"), params![id]).await
    }

    pub async fn latest_imports(&mut self, count: i64) -> Result<Vec<Import>> {
        self.all(&format!("{IMPORT} ORDER BY id DESC LIMIT $1"), params![count]).await
    }
}

impl Tx {
    pub async fn start_import(&mut self, name: &str, actor: &str) -> Result<ImportId> {
        let sql = "INSERT INTO imports (name, actor, started_at) VALUES ($1, $2, $3) RETURNING id";
        self.one(sql, params![name, actor, now()]).await
    }

    pub async fn note_imported(&mut self, import: ImportId, trajectories: &[TrajectoryId]) -> Result<()> {
        let mut values = params![import];
        let list = bind_list(&mut values, trajectories.iter().copied());
        let sql = format!(
            "INSERT INTO imported_trajectories (import_id, trajectory_id) SELECT $1, id FROM trajectories WHERE id IN {list}"
        );
        self.execute(&sql, values).await.map(drop)
    }

    pub async fn finish_import(&mut self, id: ImportId, report: &ImportReport) -> Result<()> {
        self.execute("UPDATE imports SET report = $2 WHERE id = $1", params![id, &to_json(report)?])
            .await
            .map(drop)
    }
}
