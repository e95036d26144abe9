//! A file that appears whole or not at all, and that only its owner can read.

use std::fs::File;
use std::io::{Error, ErrorKind, Result};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A draft that a killed process left behind is known by this.
pub const DRAFT_PREFIX: &str = ".spinslip-draft-";

/// It is removed if it is dropped unfinished.
pub struct DraftFile {
    draft: NamedTempFile,
    folder: PathBuf,
    path: PathBuf,
}

impl DraftFile {
    /// If `path` is a symbolic link, the draft is for the file that it leads to.
    pub fn new(path: &Path) -> Result<Self> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(ErrorKind::IsADirectory)?.to_owned();
        // tempfile's own errors name the draft, which nobody has heard of.
        let draft = NamedTempFile::with_prefix_in(DRAFT_PREFIX, &folder).map_err(|error| {
            match error.kind() {
                kind @ ErrorKind::NotFound => Error::new(kind, "there is no such folder"),
                kind => kind.into(),
            }
        })?;
        Ok(Self { draft, folder, path })
    }

    /// For a file that the server must be able to read, whoever writes it.
    pub fn for_owner_of_folder(path: &Path) -> Result<Self> {
        let draft = Self::new(path)?;
        give_to_owner_of(&draft.folder, draft.file())?;
        Ok(draft)
    }

    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    /// Puts it in its place, instead of any file that is there.
    pub fn replace(self) -> Result<()> {
        self.file().sync_all()?;
        self.draft.persist(&self.path)?;
        File::open(&self.folder)?.sync_all()
    }

    /// Puts it in its place unless a file is there, so that of two that race the first stays.
    pub fn create(self) -> Result<()> {
        self.file().sync_all()?;
        match self.draft.persist_noclobber(&self.path) {
            Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
            _ => File::open(&self.folder)?.sync_all(),
        }
    }
}

/// A command that root runs must leave files that the server's user can use.
pub fn give_to_owner_of(folder: &Path, file: &File) -> Result<()> {
    if !nix::unistd::geteuid().is_root() {
        return Ok(());
    }
    let folder = folder.metadata()?;
    fchown(file, Some(folder.uid()), Some(folder.gid()))
}
