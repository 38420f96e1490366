//! The driver's errors, as ones that people can act on.

use sqlx::error::DatabaseError;
use stepmark_model::{Error, ErrorKind, phrase};

/// Whether the same statement may work later. Senders retry only then, so a doubtful case belongs here.
fn is_passing(refusal: &dyn DatabaseError, code: &str) -> bool {
    if refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
        // Busy, locked, out of memory, read-only, I/O, cannot open, protocol. An extended code has these in its low byte.
        return code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5..=8 | 10 | 14 | 15));
    }
    // Connection, read-only, rollback, resources, lock, operator's intervention, system.
    ["08", "25006", "40", "53", "55", "57", "58"].iter().any(|class| code.starts_with(class))
}

fn refused(refusal: &dyn DatabaseError) -> Error {
    // The driver's own text adds a line number in Postgres's source.
    let (code, said) = (refusal.code().unwrap_or_default(), refusal.message());
    let message = match &*code {
        // SQLite's code, and Postgres's.
        "13" | "53100" => phrase!(
            "The database's disk is full, so this was not saved. Free some space, and try again.",
            "数据库所在的磁盘已满，本次未能保存。请释放空间后重试。"
        ),
        "26" => phrase!("The file is not a database.", "该文件不是数据库。"),
        "11" => phrase!(
            "The database's file is damaged. Restore it from a backup.",
            "数据库文件已损坏，请从备份恢复。"
        ),
        "3D000" => phrase!(
            "The database does not exist. Create it first, with createdb.",
            "数据库不存在，请先用 createdb 创建。"
        ),
        "28000" | "28P01" => phrase!(
            "Postgres refused the sign-in. Check the user and password in the URL, or set PGPASSWORD.",
            "Postgres 拒绝登录。请检查 URL 中的用户名和密码，或设置 PGPASSWORD。"
        ),
        "42501" => phrase!(
            "Postgres denied permission. Make this user the database's owner.",
            "Postgres 权限不足。请将此用户设为数据库的所有者。"
        ),
        _ if is_passing(refusal, &code) => return Error::unavailable(said),
        _ => return Error::internal(said),
    };
    Error::new(ErrorKind::Unavailable, message).caused_by(said)
}

fn is_about_certificate(error: &std::io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}

pub(crate) fn failed(error: sqlx::Error) -> Error {
    use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
    match error {
        Database(refusal) => refused(&*refusal),
        Io(cause) if is_about_certificate(&cause) => {
            let message = phrase!(
                "Postgres's certificate was refused. Check that it is valid, that sslrootcert names the authority that signed it, and that it is for this host.",
                "Postgres 的证书未通过验证。请确认证书有效、sslrootcert 指定的是签发它的证书机构，且证书属于此主机。"
            );
            Error::new(ErrorKind::Unavailable, message).caused_by(cause)
        }
        Tls(cause) => {
            let message = phrase!(
                "TLS to Postgres could not be set up. Check sslmode and the certificates' files.",
                "无法与 Postgres 建立 TLS 连接。请检查 sslmode 和证书文件。"
            );
            Error::new(ErrorKind::Unavailable, message).caused_by(cause)
        }
        Io(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => {
            let message = phrase!("The database did not answer. Try again.", "数据库没有响应，请重试。");
            Error::new(ErrorKind::Unavailable, message).caused_by(error)
        }
        _ => Error::internal(error),
    }
}
