//! Reading result rows, by their columns' names.

use serde::de::DeserializeOwned;
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use stepmark_model::{Error, Keyed, Result};

use super::errors::failed;

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl From<SqliteRow> for Row {
    fn from(row: SqliteRow) -> Row {
        Row::Sqlite(row)
    }
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Row {
        Row::Postgres(row)
    }
}

impl Row {
    pub(crate) fn get<T: Column>(&self, column: &str) -> Result<T> {
        T::read(self, column)
    }

    pub(crate) fn keyed<T: Keyed>(&self, column: &str) -> Result<T> {
        let key: String = self.get(column)?;
        T::from_key(&key).ok_or_else(|| Error::internal(format!("unknown stored value “{key}”")))
    }

    /// NULL reads as `null`.
    pub(crate) fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        serde_json::from_str(self.get::<Option<String>>(column)?.as_deref().unwrap_or("null"))
            .map_err(Error::internal)
    }
}

/// A value that one column holds.
pub(crate) trait Column: Sized {
    fn read(row: &Row, column: &str) -> Result<Self>;
}

/// A struct, or the value of a query's only column.
pub(crate) trait FromRow: Sized {
    fn from_row(row: &Row) -> Result<Self>;
}

macro_rules! columns {
    ($($type:ty),+) => {$(
        impl Column for $type {
            fn read(row: &Row, column: &str) -> Result<Self> {
                match row {
                    Row::Sqlite(row) => row.try_get(column),
                    Row::Postgres(row) => row.try_get(column),
                }
                .map_err(failed)
            }
        }

        impl FromRow for $type {
            fn from_row(row: &Row) -> Result<Self> {
                match row {
                    Row::Sqlite(row) => row.try_get(0),
                    Row::Postgres(row) => row.try_get(0),
                }
                .map_err(failed)
            }
        }
    )+};
}

columns!(i64, f64, bool, String, Vec<u8>, Option<i64>, Option<bool>, Option<f64>, Option<String>);

/// Reads each field of a struct from the column of its name, or from another: `trajectory = "trajectory_id"`.
/// A field may name its reader: `role: keyed`, `quotes: json`, or `answer: nested` for a struct in the same row.
macro_rules! from_row {
    ($type:ty { $($field:ident $(: $reader:ident)? $(= $column:literal)?),+ $(,)? }) => {
        impl $crate::db::FromRow for $type {
            fn from_row(row: &$crate::db::Row) -> stepmark_model::Result<Self> {
                Ok(Self { $($field: from_row!(@read row, from_row!(@column $field $($column)?), $($reader)?)),+ })
            }
        }
    };
    (@column $field:ident) => { stringify!($field) };
    (@column $field:ident $column:literal) => { $column };
    (@read $row:ident, $column:expr,) => { $row.get($column)? };
    (@read $row:ident, $column:expr, nested) => { $crate::db::FromRow::from_row($row)? };
    (@read $row:ident, $column:expr, $reader:ident) => { $row.$reader($column)? };
}
pub(crate) use from_row;
