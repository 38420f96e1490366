//! Writing a copy of a SQLite file, so that it is whole or not there.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use stepmark_model::{Error, Result};
use tempfile::TempPath;

use super::errors::failed;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An empty file beside `path`, for its owner's eyes only, that goes unless it is kept.
pub(super) fn beside(path: &Path) -> Result<TempPath> {
    Ok(tempfile::Builder::new()
        .prefix(".stepmark-")
        .tempfile_in(folder_of(path))
        .map_err(Error::unavailable)?
        .into_temp_path())
}

/// A file under its name is whole: it is written under another, synced, and then renamed.
pub(super) fn keep(file: TempPath, path: &Path) -> Result<()> {
    std::fs::OpenOptions::new()
        .write(true)
        .open(&file)
        .and_then(|file| file.sync_all())
        .map_err(Error::unavailable)?;
    file.persist(path).map_err(Error::unavailable)?;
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
    sqlx::query("VACUUM INTO $1").bind(copy.to_string_lossy()).execute(&mut source).await.map_err(failed)?;
    source.close().await.map_err(failed)?;
    keep(copy, to)
}
