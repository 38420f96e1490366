//! A private place for a copy of the database that is not whole yet.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use stepmark_model::{Error, Result};
use tempfile::TempDir;

const PREFIX: &str = "stepmark-partial-";
const LOCK: &str = "lock";
const COPY: &str = "copy.db";

/// A folder, so that SQLite's journals go with the copy. It is removed when this is dropped or, if the process
/// is killed, when the next one is made beside it.
pub(super) struct Scratch {
    /// The system lets go of it however the process ends. It is closed first, or NFS would keep the folder.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn within(parent: &Path) -> Result<Scratch> {
        remove_abandoned(parent);
        Scratch::make(parent).map_err(Error::unavailable)
    }

    fn make(parent: &Path) -> io::Result<Scratch> {
        let (mut folder, mut copy) = (tempfile::Builder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
            folder.permissions(fs::Permissions::from_mode(0o700));
            copy.mode(0o600);
        }
        let folder = folder.prefix(PREFIX).tempdir_in(parent)?;
        let lock = File::create(folder.path().join(LOCK))?;
        // Where there are no locks, nobody can take this one to remove the folder either.
        let _ = lock.lock();
        copy.write(true).create_new(true).open(folder.path().join(COPY))?;
        Ok(Scratch { _lock: lock, folder })
    }

    /// Empty at first, and for its owner's eyes only.
    pub fn file(&self) -> PathBuf {
        self.folder.path().join(COPY)
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let lock = folder.join(LOCK);
    // Until the copy is there, its maker may not have taken the lock yet.
    folder.join(COPY).is_file()
        && lock.is_file()
        && OpenOptions::new().write(true).open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = entry.path();
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && is_abandoned(&folder)
            && let Err(error) = fs::remove_dir_all(&folder)
        {
            tracing::warn!(%error, folder = %folder.display(), "cannot remove a partial copy of the database");
        }
    }
}
