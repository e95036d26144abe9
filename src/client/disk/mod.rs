//! Every change that the client makes to the disk, in an order that survives a power cut.

#[cfg(debug_assertions)]
mod faults;
mod lock;

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use uuid::Uuid;

pub use lock::Lock;

/// A temporary file older than this was left by a crash.
const TEMP_FILE_LIFETIME: Duration = Duration::from_secs(3600);

/// The folder in which files are written before they get their real names.
#[derive(Clone)]
pub struct TempFolder(pub PathBuf);

/// A complete, synced file under a temporary name, which goes when this is dropped.
pub struct TempFile(PathBuf);

impl TempFolder {
    pub fn write(&self, bytes: &[u8]) -> io::Result<TempFile> {
        let temp_file = TempFile(self.new_name());
        let path = &temp_file.0;
        let mut file = step("create", path, || private().create_new(true).open(path))?;
        step("write", path, || file.write_all(bytes))?;
        step("sync", path, || file.sync_all())?;
        Ok(temp_file)
    }

    /// Replaces a file, so that a crash leaves the old one or the new.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        rename(&self.write(bytes)?.0, path)?;
        sync_parent(path)
    }

    /// Deletes a folder atomically, by renaming it first.
    pub fn discard_folder(&self, folder: &Path) -> io::Result<()> {
        let doomed = self.new_name();
        if unless_missing(rename(folder, &doomed))?.is_some() {
            sync_parent(folder)?;
            step("delete", &doomed, || fs::remove_dir_all(&doomed))?;
        }
        Ok(())
    }

    /// Deletes what crashes have left behind.
    pub fn sweep(&self) {
        for leftover in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let age = leftover.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > TEMP_FILE_LIFETIME) {
                let path = leftover.path();
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
    }

    fn new_name(&self) -> PathBuf {
        self.0.join(Uuid::new_v4().to_string())
    }
}

impl AsRef<Path> for TempFile {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Syncs the parent even if the folder was there: whoever made it may have crashed before that.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent().filter(|parent| !parent.exists()) {
        create_folder(parent)?;
    }
    step("make", path, || DirBuilder::new().recursive(true).mode(0o700).create(path))?;
    sync_parent(path)
}

/// Gives a file a second name. Unlike a rename, this never overwrites.
pub fn link(from: impl AsRef<Path>, to: &Path) -> io::Result<()> {
    step("link", to, || fs::hard_link(from, to))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    step("name", to, || fs::rename(from, to))
}

/// Removes a file, and returns whether there was one.
pub fn remove(path: &Path) -> io::Result<bool> {
    Ok(unless_missing(step("remove", path, || fs::remove_file(path)))?.is_some())
}

pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    step("append to", path, || private().append(true).create(true).open(path)?.write_all(bytes))
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    step("sync", path, || File::open(path)?.sync_all())
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), sync_folder)
}

pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path)).map_err(|error| explained("read", path, &error))
}

/// Lists the names in a folder, in no order. A missing folder has none.
pub fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect();
    let names = unless_missing(list()).map_err(|error| explained("list", folder, &error))?;
    Ok(names.unwrap_or_default())
}

pub fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}

fn step<T>(verb: &str, path: &Path, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(debug_assertions)]
    let call = || faults::before(verb, path).and_then(|()| call());
    call().map_err(|error| explained(verb, path, &error))
}

fn explained(verb: &str, path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", path.display()))
}
