//! The thin layer that lets one query run on both engines.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Postgres, Sqlite, Transaction};
use stepmark_model::{Error, Result};
use tokio::sync::OwnedMutexGuard;

use super::errors::failed;
use super::reach::Reach;
use super::row::{Column, FromRow, Row};

/// A connection for reading.
pub struct Conn {
    pub(super) link: Link,
    pub(super) reach: Option<Arc<Reach>>,
}

/// A transaction, which can read too. It is rolled back unless committed.
pub struct Tx {
    /// Marks the jobs that it asks for, so that its request can wait for those alone.
    pub(crate) batch: i64,
    pub(super) conn: Conn,
    /// Held by bulk writers, so that only one of them at a time queues ahead of people's saves.
    pub(super) _turn: Option<OwnedMutexGuard<()>>,
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}

pub(crate) enum Link {
    SqliteRead(PoolConnection<Sqlite>),
    SqliteWrite(Transaction<'static, Sqlite>),
    PostgresRead(PoolConnection<Postgres>),
    PostgresWrite(Transaction<'static, Postgres>),
}

/// A bound value. Postgres needs a type even for NULL.
#[derive(Clone)]
pub(crate) enum Param {
    Int(Option<i64>),
    Real(Option<f64>),
    Text(Option<String>),
    Bool(Option<bool>),
    Bytes(Vec<u8>),
}

macro_rules! param_from {
    ($($type:ty => |$value:ident| $param:expr;)+) => {$(
        impl From<$type> for Param {
            fn from($value: $type) -> Param {
                $param
            }
        }
    )+};
}

param_from! {
    i64 => |value| Param::Int(Some(value));
    Option<i64> => |value| Param::Int(value);
    f64 => |value| Some(value).into();
    // SQLite turns NaN into NULL, and Postgres would keep it.
    Option<f64> => |value| Param::Real(value.filter(|number| number.is_finite()));
    bool => |value| Param::Bool(Some(value));
    Option<bool> => |value| Param::Bool(value);
    Vec<u8> => |value| Param::Bytes(value);
    // Postgres refuses NUL in text, so both engines get its visible symbol. Content is not stored as text.
    Option<&str> => |value| Param::Text(value.map(|text| text.replace('\0', "␀")));
    &str => |value| Some(value).into();
    &String => |value| value.as_str().into();
    &Option<String> => |value| value.as_deref().into();
}

/// The values for `$1`, `$2` and so on.
macro_rules! params {
    ($($value:expr),* $(,)?) => { vec![$($crate::db::Param::from($value)),*] };
}
pub(crate) use params;

/// Runs `$action` on whichever engine is connected, with the query bound.
macro_rules! on_engine {
    ($conn:expr, $sql:expr, $params:expr, |$query:ident, $db:ident| $action:expr) => {{
        macro_rules! run {
            ($link:expr) => {{
                // Statements are put together from this crate's own text; values are always bound.
                let mut $query = sqlx::query(AssertSqlSafe($sql));
                for param in $params {
                    $query = match param {
                        Param::Int(value) => $query.bind(value),
                        Param::Real(value) => $query.bind(value),
                        Param::Text(value) => $query.bind(value),
                        Param::Bool(value) => $query.bind(value),
                        Param::Bytes(value) => $query.bind(value),
                    };
                }
                let $db = &mut **$link;
                $action
            }};
        }
        match &mut $conn.link {
            Link::SqliteRead(link) => run!(link),
            Link::SqliteWrite(link) => run!(link),
            Link::PostgresRead(link) => run!(link),
            Link::PostgresWrite(link) => run!(link),
        }
    }};
}

impl Conn {
    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.link, Link::PostgresRead(_) | Link::PostgresWrite(_))
    }

    /// Runs several statements that take no values.
    pub(super) async fn execute_script(&mut self, sql: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match &mut self.link {
            Link::SqliteRead(link) => script.execute(&mut **link).await.map(drop),
            Link::SqliteWrite(link) => script.execute(&mut **link).await.map(drop),
            Link::PostgresRead(link) => script.execute(&mut **link).await.map(drop),
            Link::PostgresWrite(link) => script.execute(&mut **link).await.map(drop),
        }
        .map_err(failed)
    }

    pub(crate) async fn rows(&mut self, sql: &str, params: Vec<Param>) -> Result<Vec<Row>> {
        let narrowed = self.within_reach(sql);
        let sql = narrowed.as_ref();
        on_engine!(self, sql, params, |query, db| {
            query.fetch_all(db).await.map(|rows| rows.into_iter().map(Row::from).collect())
        })
        .map_err(failed)
    }

    pub(crate) async fn all<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<Vec<T>> {
        self.rows(sql, params).await?.iter().map(T::from_row).collect()
    }

    pub(crate) async fn optional<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<Option<T>> {
        self.rows(sql, params).await?.first().map(T::from_row).transpose()
    }

    pub(crate) async fn one<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<T> {
        self.optional(sql, params).await?.ok_or_else(Error::not_found)
    }

    /// Each row as the value of the column `key`, and the struct that it holds.
    pub(crate) async fn all_by<K: Column, T: FromRow>(
        &mut self,
        key: &str,
        sql: &str,
        params: Vec<Param>,
    ) -> Result<Vec<(K, T)>> {
        self.rows(sql, params).await?.iter().map(|row| Ok((row.get(key)?, T::from_row(row)?))).collect()
    }

    /// Each row as the values of two columns.
    pub(crate) async fn pairs<A: Column, B: Column>(
        &mut self,
        [first, second]: [&str; 2],
        sql: &str,
        params: Vec<Param>,
    ) -> Result<Vec<(A, B)>> {
        self.rows(sql, params).await?.iter().map(|row| Ok((row.get(first)?, row.get(second)?))).collect()
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self.conn.link {
            Link::SqliteWrite(transaction) => transaction.commit().await.map_err(failed),
            Link::PostgresWrite(transaction) => transaction.commit().await.map_err(failed),
            Link::SqliteRead(_) | Link::PostgresRead(_) => unreachable!("a `Tx` is made of a transaction"),
        }
    }

    /// Returns how many rows changed.
    pub(crate) async fn execute(&mut self, sql: &str, params: Vec<Param>) -> Result<u64> {
        on_engine!(self.conn, sql, params, |query, db| query
            .execute(db)
            .await
            .map(|done| done.rows_affected()))
        .map_err(failed)
    }

    /// Inserts many rows in few statements. `sql` has `{}` where the rows go.
    pub(crate) async fn insert_all(&mut self, sql: &str, rows: Vec<Vec<Param>>) -> Result<()> {
        // SQLite looks up `$N` by name, which is quadratic in a long statement.
        for chunk in rows.chunks(32) {
            let mut bound = Vec::new();
            let tuples: Vec<String> =
                chunk.iter().map(|row| bind_list(&mut bound, row.iter().cloned())).collect();
            self.execute(&sql.replacen("{}", &tuples.join(", "), 1), bound).await?;
        }
        Ok(())
    }
}

/// Adds a value to a statement being built, and returns its placeholder.
pub(crate) fn bind(params: &mut Vec<Param>, value: impl Into<Param>) -> String {
    params.push(value.into());
    format!("${}", params.len())
}

/// Like [`bind`], for a parenthesised list.
pub(crate) fn bind_list<T: Into<Param>>(
    params: &mut Vec<Param>,
    values: impl IntoIterator<Item = T>,
) -> String {
    let places: Vec<String> = values.into_iter().map(|value| bind(params, value)).collect();
    if places.is_empty() { "(NULL)".to_owned() } else { format!("({})", places.join(", ")) }
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}
