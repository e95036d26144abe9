//! `flock`, which the kernel releases however its holder ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::{explained, private};

/// Held until dropped.
#[must_use]
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        Self::take(path, File::lock)
    }

    pub fn shared(path: &Path) -> io::Result<Self> {
        Self::take(path, File::lock_shared)
    }

    /// `None` if somebody holds it.
    pub fn try_exclusive(path: &Path) -> io::Result<Option<Self>> {
        Self::try_take(path, File::try_lock)
    }

    /// Whether somebody holds it exclusively. Two who ask at once do not see each other.
    pub fn is_held(path: &Path) -> io::Result<bool> {
        Ok(Self::try_take(path, File::try_lock_shared)?.is_none())
    }

    fn try_take(
        path: &Path,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Option<Self>> {
        match Self::take(path, |file| Ok(lock(file)?)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn take(path: &Path, lock: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Self> {
        let opened = private().read(true).create(true).open(path);
        opened
            .and_then(|file| lock(&file).map(|()| Self { _file: file }))
            .map_err(|error| explained("lock", path, &error))
    }
}
