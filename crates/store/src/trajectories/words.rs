//! The word index: FTS5 in SQLite, and `tsvector` in Postgres. Neither tokenises: the keys come ready.

use std::collections::HashSet;

use stepmark_model::{Note, Result, SearchScope, Term, TrajectoryId};

use crate::db::{Param, bind, params};
use crate::{Conn, Store, Tx};

/// A `tsvector` holds under 1 MiB of keys, and a key has at most 66 bytes.
const KEYS_PER_VECTOR: usize = 15_000;
/// How many of the index's pages one transaction rewrites.
const MERGE_PAGES: i64 = 200;

/// A query for the trajectories that are indexed under every key of the term, in any of its scopes.
fn candidates(term: &Term, is_postgres: bool, params: &mut Vec<Param>) -> String {
    let scopes = Vec::from_iter(term.scopes().iter().filter(|scope| **scope != SearchScope::Note));
    if scopes.is_empty() {
        return "SELECT CAST(0 AS BIGINT) WHERE FALSE".to_owned();
    }
    let in_any_scope = |key: &String, quote: char, or: &str| {
        Vec::from_iter(scopes.iter().map(|scope| format!("{quote}{}{quote}", scope.indexed(key)))).join(or)
    };
    if !is_postgres {
        let each =
            Vec::from_iter(term.keys().iter().map(|key| format!("({})", in_any_scope(key, '"', " OR "))));
        return format!("SELECT rowid FROM words WHERE words MATCH {}", bind(params, &each.join(" AND ")));
    }
    // A key at a time, since they may be in different rows. The inner SELECT hides the key from the
    // planner, which for a common word would unpack every vector instead of using the index.
    let holding = |key: &String| {
        let key = bind(params, &in_any_scope(key, '\'', " | "));
        format!("SELECT trajectory_id FROM words WHERE keys @@ (SELECT CAST({key} AS TSQUERY))")
    };
    term.keys().iter().map(holding).collect::<Vec<_>>().join(" INTERSECT ")
}

/// The trajectories among whose `notes` the term stands, in order.
pub fn noted_with(term: &Term, notes: &[Note]) -> Vec<TrajectoryId> {
    if !term.scopes().contains(&SearchScope::Note) {
        return Vec::new();
    }
    let holding = notes.iter().filter(|note| term.find_in(&note.text).is_some());
    let mut ids = Vec::from_iter(holding.map(|note| note.trajectory));
    ids.dedup();
    ids
}

/// Whether the trajectory `t` meets the term, or for a phrase whether it may.
pub(super) fn condition(term: &Term, notes: &[Note], is_postgres: bool, params: &mut Vec<Param>) -> String {
    // No trajectory has the id 0.
    let noted: String = noted_with(term, notes).iter().map(|id| format!(", {id}")).collect();
    let in_notes = format!("t.id IN (0{noted})");
    if term.is_excluded && !term.is_proved_by_index() {
        return format!("NOT {in_notes}");
    }
    let in_record = candidates(term, is_postgres, params);
    let holds = match noted.is_empty() {
        true => format!("t.id IN ({in_record})"),
        false => format!("(t.id IN ({in_record}) OR {in_notes})"),
    };
    if term.is_excluded { format!("NOT {holds}") } else { holds }
}

impl Conn {
    /// The trajectories whose record may hold the term, whoever may see them.
    pub async fn indexed_under(&mut self, term: &Term<'_>) -> Result<HashSet<TrajectoryId>> {
        let mut values = Vec::new();
        let sql = candidates(term, self.is_postgres(), &mut values);
        Ok(self.all(&sql, values).await?.into_iter().collect())
    }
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
