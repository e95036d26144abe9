//! File locks use `flock`, which the kernel releases however the holder ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use super::{explained, private};

/// The lock is held until this is dropped.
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

    /// Returns `None` if somebody holds it exclusively.
    pub fn try_exclusive(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let lock = Self::try_take(path, File::try_lock)?;
            // `is_held` takes a shared lock for a moment, which must not count as a holder.
            if lock.is_some() || Self::is_held(path)? {
                return Ok(lock);
            }
            sleep(Duration::from_millis(1));
        }
    }

    /// Tells whether somebody holds the lock exclusively. Callers do not block each other.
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
