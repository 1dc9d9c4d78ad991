//! Snapshots as files.

use super::{Result, SnapshotError};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) fn at(path: &Path, error: SnapshotError) -> SnapshotError {
    match error {
        SnapshotError::Io(error) => io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
        other => other,
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `None` if the directory has no such file. A missing directory is more likely a mistake than a first start.
pub(super) fn read<T>(path: &Path, read: impl FnOnce(File) -> Result<T>) -> Result<Option<T>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && directory_of(path).is_dir() => Ok(None),
        opened => opened.map_err(SnapshotError::Io).and_then(read).map(Some).map_err(|error| at(path, error)),
    }
}

/// A new file beside `path`, whose name no other thread or process has.
fn create_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    loop {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{}-{}.tmp", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
        match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (file, name.into())),
        }
    }
}

/// Writes a new file, and renames it over the old one only once it is on the disk.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    // A symbolic link stays one.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let (file, temporary) = create_beside(&target).map_err(|error| at(path, error.into()))?;
    let install = || {
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        write(&file)?;
        file.sync_all()?;
        fs::rename(&temporary, &target)?;
        // Only Unix can open a directory, and so make the new name durable.
        if cfg!(unix) {
            File::open(directory_of(&target))?.sync_all()?;
        }
        Ok(())
    };
    install().map_err(|error| {
        _ = fs::remove_file(&temporary);
        at(path, error)
    })
}
