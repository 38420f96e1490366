//! The thin layer that lets one query run on both engines.

use serde::de::DeserializeOwned;
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Postgres, Row as _, Sqlite, Transaction};
use stepmark_model::{Error, ErrorKind, Keyed, Result, phrase};
use tokio::sync::OwnedMutexGuard;

/// A connection for reading, or a transaction that is rolled back unless committed.
pub struct Conn {
    pub(crate) link: Link,
    /// Held by bulk writers, so that only one of them at a time queues ahead of people's saves.
    pub(crate) _turn: Option<OwnedMutexGuard<()>>,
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

pub(crate) fn failed(error: sqlx::Error) -> Error {
    let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
    let message = match &error {
        // SQLite's code, and Postgres's.
        _ if code == "13" || code == "53100" => phrase!(
            "The database's disk is full, so this was not saved. Free some space, and try again.",
            "数据库所在的磁盘已满，本次未能保存。请释放空间后重试。"
        ),
        sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut => phrase!(
            "The database did not answer ({error}). Try again.",
            "数据库没有响应（{error}），请重试。"
        ),
        sqlx::Error::Database(refusal) => {
            // The driver's own text adds a line number in Postgres's source.
            let said = refusal.message();
            match &*code {
                "3D000" => phrase!(
                    "Postgres says: {said}. Create it first, with createdb.",
                    "Postgres 返回：{said}。请先用 createdb 创建。"
                ),
                "28000" | "28P01" => phrase!(
                    "Postgres says: {said}. Check the user and password in the URL, or set PGPASSWORD.",
                    "Postgres 返回：{said}。请检查 URL 中的用户名和密码，或设置 PGPASSWORD。"
                ),
                "42501" => phrase!(
                    "Postgres says: {said}. Make this user the database's owner.",
                    "Postgres 返回：{said}。请将此用户设为数据库的所有者。"
                ),
                _ => return Error::unavailable(error),
            }
        }
        _ => return Error::unavailable(error),
    };
    Error::new(ErrorKind::Unavailable, message)
}

impl Conn {
    pub async fn commit(self) -> Result<()> {
        match self.link {
            Link::SqliteWrite(transaction) => transaction.commit().await.map_err(failed),
            Link::PostgresWrite(transaction) => transaction.commit().await.map_err(failed),
            Link::SqliteRead(_) | Link::PostgresRead(_) => Ok(()),
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.link, Link::PostgresRead(_) | Link::PostgresWrite(_))
    }

    /// Returns how many rows changed.
    pub(crate) async fn execute(&mut self, sql: &str, params: Vec<Param>) -> Result<u64> {
        on_engine!(self, sql, params, |query, db| query.execute(db).await.map(|done| done.rows_affected()))
            .map_err(failed)
    }

    /// Runs several statements that take no values.
    pub(crate) async fn execute_script(&mut self, sql: &str) -> Result<()> {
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
        on_engine!(self, sql, params, |query, db| {
            query.fetch_all(db).await.map(|rows| rows.into_iter().map(Row::from).collect())
        })
        .map_err(failed)
    }

    pub(crate) async fn all<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<Vec<T>> {
        self.rows(sql, params).await?.iter_mut().map(T::from_row).collect()
    }

    pub(crate) async fn optional<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<Option<T>> {
        self.rows(sql, params).await?.first_mut().map(T::from_row).transpose()
    }

    pub(crate) async fn one<T: FromRow>(&mut self, sql: &str, params: Vec<Param>) -> Result<T> {
        self.optional(sql, params).await?.ok_or_else(Error::not_found)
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

/// A result row, read from left to right.
pub(crate) struct Row {
    native: NativeRow,
    column: usize,
}

enum NativeRow {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl From<SqliteRow> for Row {
    fn from(row: SqliteRow) -> Row {
        Row { native: NativeRow::Sqlite(row), column: 0 }
    }
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Row {
        Row { native: NativeRow::Postgres(row), column: 0 }
    }
}

impl Row {
    pub(crate) fn next<T: FromRow>(&mut self) -> Result<T> {
        T::from_row(self)
    }

    pub(crate) fn keyed<T: Keyed>(&mut self) -> Result<T> {
        let key: String = self.next()?;
        T::from_key(&key).ok_or_else(|| Error::unavailable(format!("unknown stored value “{key}”")))
    }

    /// A JSON column. NULL reads as `null`.
    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(self.next::<Option<String>>()?.as_deref().unwrap_or("null"))
            .map_err(Error::unavailable)
    }
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::unavailable)
}

/// Something read from the next column or columns.
pub(crate) trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

macro_rules! from_column {
    ($($type:ty),+) => {$(
        impl FromRow for $type {
            fn from_row(row: &mut Row) -> Result<Self> {
                row.column += 1;
                match &row.native {
                    NativeRow::Sqlite(native) => native.try_get(row.column - 1),
                    NativeRow::Postgres(native) => native.try_get(row.column - 1),
                }
                .map_err(failed)
            }
        }
    )+};
}

from_column!(i64, f64, bool, String, Vec<u8>, Option<i64>, Option<bool>, Option<f64>, Option<String>);

impl<A: FromRow, B: FromRow> FromRow for (A, B) {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok((row.next()?, row.next()?))
    }
}

impl<A: FromRow, B: FromRow, C: FromRow> FromRow for (A, B, C) {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok((row.next()?, row.next()?, row.next()?))
    }
}

/// Reads a struct's fields from columns in the order given. A field may name its reader: `role: keyed`.
macro_rules! from_row {
    ($type:ty { $($field:ident $(: $reader:ident)?),+ $(,)? }) => {
        impl $crate::db::FromRow for $type {
            fn from_row(row: &mut $crate::db::Row) -> stepmark_model::Result<Self> {
                Ok(Self { $($field: from_row!(@read row $($reader)?)),+ })
            }
        }
    };
    (@read $row:ident) => { $row.next()? };
    (@read $row:ident $reader:ident) => { $row.$reader()? };
}
pub(crate) use from_row;
