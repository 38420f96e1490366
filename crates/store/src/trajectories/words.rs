//! The word index: FTS5 in SQLite, and `tsvector` in Postgres. Neither tokenises: the keys come ready.

use stepmark_model::{Result, Term, TrajectoryId};

use crate::db::{Param, bind, params};
use crate::{Store, Tx};

/// A `tsvector` holds under 1 MiB of keys, and a key has at most 64 bytes.
const KEYS_PER_VECTOR: usize = 16_000;
/// How many of the index's pages one transaction rewrites.
const MERGE_PAGES: i64 = 200;

/// A query for the trajectories that are indexed under every key of `search`.
pub(crate) fn candidates(search: &str, is_postgres: bool, params: &mut Vec<Param>) -> String {
    let keys: Vec<String> = Term::all_in(search).iter().flat_map(Term::keys).collect();
    if keys.is_empty() {
        return "SELECT 0 WHERE FALSE".to_owned();
    }
    if !is_postgres {
        let all = bind(params, &format!("\"{}\"", keys.join("\" \"")));
        return format!("SELECT rowid FROM words WHERE words MATCH {all}");
    }
    // A key at a time, since they may be in different rows. The inner SELECT hides the key from the
    // planner, which for a common word would unpack every vector instead of using the index.
    let holding = |key: &String| {
        let key = bind(params, &format!("'{key}'"));
        format!("SELECT trajectory_id FROM words WHERE keys @@ (SELECT CAST({key} AS TSQUERY))")
    };
    keys.iter().map(holding).collect::<Vec<_>>().join(" INTERSECT ")
}

impl Tx {
    pub(crate) async fn replace_words(&mut self, trajectory: TrajectoryId, keys: &[String]) -> Result<()> {
        if !self.is_postgres() {
            let sql = "INSERT OR REPLACE INTO words (rowid, keys) VALUES ($1, $2)";
            return self.execute(sql, params![trajectory, &keys.join(" ")]).await.map(drop);
        }
        self.execute("DELETE FROM words WHERE trajectory_id = $1", params![trajectory]).await?;
        for keys in keys.chunks(KEYS_PER_VECTOR) {
            let sql = "INSERT INTO words (trajectory_id, keys) VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))";
            self.execute(sql, params![trajectory, &keys.join(" ")]).await?;
        }
        Ok(())
    }
}

impl Store {
    /// FTS5 keeps a deleted row's words until it merges. This merges it all, a little at a time.
    pub(crate) async fn purge_deleted_words(&self) -> Result<()> {
        // A negative count starts a merge of everything, and a positive one goes on with it.
        let mut pages = -MERGE_PAGES;
        loop {
            let mut tx = self.write_bulk().await?;
            let before: i64 = tx.one("SELECT total_changes()", params![]).await?;
            tx.execute("INSERT INTO words (words, rank) VALUES ('merge', $1)", params![pages]).await?;
            let after: i64 = tx.one("SELECT total_changes()", params![]).await?;
            tx.commit().await?;
            if after - before < 2 {
                return Ok(());
            }
            pages = MERGE_PAGES;
        }
    }
}
