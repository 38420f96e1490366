//! The driver's errors, as ones that people can act on.

use stepmark_model::{Error, ErrorKind, phrase};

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
