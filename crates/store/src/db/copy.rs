//! Writing a copy of a SQLite file, so that it is whole or not there.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use stepmark_model::{Error, Result};

use super::errors::failed;
use super::scratch::Scratch;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// On the same file system as `path`, so that it can be renamed to that.
pub(super) fn beside(path: &Path) -> Result<Scratch> {
    Scratch::within(folder_of(path))
}

/// A file under its name is whole: it is written under another, synced, and then renamed.
pub(super) fn keep(copy: Scratch, path: &Path) -> Result<()> {
    std::fs::OpenOptions::new()
        .write(true)
        .open(copy.file())
        .and_then(|file| file.sync_all())
        .map_err(Error::unavailable)?;
    std::fs::rename(copy.file(), path).map_err(Error::unavailable)?;
    #[cfg(unix)]
    std::fs::File::open(folder_of(path)).and_then(|folder| folder.sync_all()).map_err(Error::unavailable)?;
    Ok(())
}

/// Copies a SQLite database as it stands at one moment, and changes nothing in it.
pub(super) async fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let (mut source, copy) = (
        SqliteConnectOptions::new().filename(from).read_only(true).connect().await.map_err(failed)?,
        beside(to)?,
    );
    sqlx::query("VACUUM INTO $1")
        .bind(copy.file().to_string_lossy())
        .execute(&mut source)
        .await
        .map_err(failed)?;
    source.close().await.map_err(failed)?;
    keep(copy, to)
}
