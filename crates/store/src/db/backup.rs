//! Backing up to a SQLite file, and restoring from one, with either engine on the other side.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use stepmark_model::{Error, Result, phrase};

use super::connect::Pools;
use super::copy::{beside, copy_file, keep};
use super::errors::failed;
use super::migrate;
use super::row::Row;
use super::scratch::Scratch;
use super::sql::{Param, params};
use super::tables::TABLES;
use crate::{Access, Conn, Store, Tx};

/// How many rows are in memory at once. A segment may be large.
fn batch_size(table: &str) -> i64 {
    if table == "segments" { 16 } else { 512 }
}

fn value(row: &Row, name: &str, declared: &str) -> Result<Param> {
    Ok(match declared {
        "TEXT" => Param::Text(row.get(name)?),
        "BOOLEAN" => Param::Bool(row.get(name)?),
        "BLOB" => Param::Bytes(row.get(name)?),
        "DOUBLE PRECISION" => Param::Real(row.get(name)?),
        _ => Param::Int(row.get(name)?),
    })
}

async fn copy_table(from: &mut Conn, to: &mut Tx, table: &str) -> Result<()> {
    // One side is always SQLite, and the columns are the same on both.
    let sqlite = if from.is_postgres() { &mut **to } else { &mut *from };
    let columns: Vec<(String, String)> = sqlite
        .pairs(["name", "type"], "SELECT name, type FROM pragma_table_info($1)", params![table])
        .await?;
    let names = columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let (size, mut after) = (batch_size(table), 0);
    let next = match from.is_postgres() {
        true => {
            from.execute_script(&format!(
                "DECLARE {table}_rows CURSOR FOR SELECT CAST(0 AS BIGINT) AS row_place, {names} FROM {table} ORDER BY 2"
            ))
            .await?;
            format!("FETCH {size} FROM {table}_rows")
        }
        false => format!(
            "SELECT rowid AS row_place, {names} FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT {size}"
        ),
    };
    loop {
        let mut rows = Vec::new();
        for row in from.rows(&next, if from.is_postgres() { params![] } else { params![after] }).await? {
            after = row.get("row_place")?;
            rows.push(
                columns.iter().map(|(name, declared)| value(&row, name, declared)).collect::<Result<_>>()?,
            );
        }
        if rows.is_empty() {
            return Ok(());
        }
        to.insert_all(&format!("INSERT INTO {table} ({names}) VALUES {{}}"), rows).await?;
    }
}

/// So that the id of a row that was deleted is not given out again.
async fn copy_counters(from: &mut Conn, to: &mut Tx) -> Result<()> {
    let read = match from.is_postgres() {
        true => {
            "SELECT REPLACE(sequencename, '_id_seq', '') AS name, last_value AS seq FROM pg_sequences WHERE schemaname = current_schema() AND last_value IS NOT NULL"
        }
        false => "SELECT name, seq FROM sqlite_sequence WHERE seq > 0",
    };
    let write = if to.is_postgres() {
        "SELECT setval(pg_get_serial_sequence($1, 'id'), $2)"
    } else {
        to.execute("DELETE FROM sqlite_sequence", params![]).await?;
        "INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)"
    };
    for (table, last) in from.pairs::<String, i64>(["name", "seq"], read, params![]).await? {
        if TABLES.contains(&table.as_str()) {
            to.execute(write, params![&table, last]).await?;
        }
    }
    Ok(())
}

impl Store {
    /// In one transaction. The word index is not copied, so a job for each trajectory builds it again.
    async fn replace_with(&self, source: &Store) -> Result<()> {
        let (mut from, mut to) = (source.snapshot().await?, self.write().await?);
        if to.is_postgres() {
            to.execute_script(&format!("TRUNCATE words, {}", TABLES.join(", "))).await?;
        } else {
            for table in TABLES.iter().rev() {
                to.execute(&format!("DELETE FROM {table}"), params![]).await?;
            }
        }
        for table in TABLES {
            copy_table(&mut from, &mut to, table).await?;
        }
        copy_counters(&mut from, &mut to).await?;
        to.index_everything().await?;
        to.commit().await
    }

    /// Writes one consistent SQLite file, while others go on reading and writing.
    pub async fn back_up(&self, path: &Path) -> Result<()> {
        if let Pools::Sqlite { writer, .. } = &self.pools {
            return copy_file(writer.connect_options().get_filename(), path).await;
        }
        let scratch = beside(path)?;
        let copy = Store::open_as(&scratch.file().to_string_lossy(), Access::Alone).await?;
        let copied = copy.replace_with(self).await;
        // Out of WAL mode, so that reading the backup needs no other file.
        let folded = copy.read().await?.execute_script("PRAGMA journal_mode = DELETE").await;
        copy.close().await;
        copied.and(folded).and_then(|()| keep(scratch, path))
    }

    /// Replaces everything with a backup's content. The file is only read, and may be of an earlier version.
    pub async fn restore(&self, path: &Path) -> Result<()> {
        let scratch = Scratch::within(&std::env::temp_dir())?;
        let file = scratch.file();
        copy_file(path, &file).await?;
        // Opening would make an empty file a Stepmark database, with which it would then wipe this one.
        let mut bare = Conn::to_file(&file).await?;
        if migrate::version(&mut bare).await? == 0 {
            return Err(Error::invalid(phrase!(
                "This file is empty, and is no backup. Nothing was changed.",
                "此文件为空，不是备份。未做任何更改。"
            )));
        }
        drop(bare);
        let source = Store::open(&file.to_string_lossy()).await?;
        let restored = self.replace_with(&source).await;
        source.close().await;
        restored
    }
}

impl Conn {
    async fn to_file(path: &Path) -> Result<Conn> {
        let pool = sqlx::SqlitePool::connect_with(SqliteConnectOptions::new().filename(path).read_only(true))
            .await
            .map_err(failed)?;
        Ok(Conn { link: super::sql::Link::SqliteRead(pool.acquire().await.map_err(failed)?), reach: None })
    }
}
