//! The state folder, which holds every profile and spool of one user.

use std::io;
use std::path::{Path, PathBuf};

use super::disk::{self, Lock, TempFolder};
use super::notices::Notices;

const PROFILES: &str = "profiles";
const SPOOLS: &str = "spools";
const NOTICES: &str = "notices";
const TEMP_FOLDER: &str = "drafts";

#[derive(Clone)]
pub struct StateDir {
    root: PathBuf,
}

impl StateDir {
    /// Creates the folder if need be.
    pub fn open(root: &Path) -> io::Result<Self> {
        let state_dir = Self::at(root)?;
        if !state_dir.root.join(TEMP_FOLDER).is_dir() {
            // The temporary folder is created last, so its presence shows that the others exist.
            for folder in [PROFILES, SPOOLS, NOTICES, TEMP_FOLDER] {
                disk::create_folder(&state_dir.root.join(folder))?;
            }
        }
        Ok(state_dir)
    }

    /// Refers to the folder without creating it.
    pub fn at(root: &Path) -> io::Result<Self> {
        Ok(Self { root: std::path::absolute(root)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn notices(&self) -> Notices {
        Notices { folder: self.root.join(NOTICES), temp_folder: self.temp_folder() }
    }

    pub(super) fn temp_folder(&self) -> TempFolder {
        TempFolder(self.root.join(TEMP_FOLDER))
    }

    pub(super) fn profiles_folder(&self) -> PathBuf {
        self.root.join(PROFILES)
    }

    pub(super) fn spools_folder(&self) -> PathBuf {
        self.root.join(SPOOLS)
    }

    /// While this lock is held, no profile changes its spool. It is never held across a request.
    pub(super) fn lock_accounts_shared(&self) -> io::Result<Lock> {
        Lock::shared(&self.accounts_lock())
    }

    /// While this lock is held, nothing is queued and no request starts, in any spool.
    pub(super) fn lock_accounts_exclusive(&self) -> io::Result<Lock> {
        Lock::exclusive(&self.accounts_lock())
    }

    fn accounts_lock(&self) -> PathBuf {
        self.root.join("accounts.lock")
    }
}
