//! The state folder, which holds every profile and spool of one user.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};

use super::disk::{self, Lock, TempFolder};
use super::notices::Notices;
use super::profile::SignedIn;
use super::{Credential, Profile, ProfileName, Spool, SpoolId};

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
            // Drafts come last, and so vouch for the rest.
            for folder in [PROFILES, SPOOLS, NOTICES, TEMP_FOLDER] {
                disk::create_folder(&state_dir.root.join(folder))?;
            }
        }
        Ok(state_dir)
    }

    /// Creates nothing.
    pub fn at(root: &Path) -> io::Result<Self> {
        Ok(Self { root: std::path::absolute(root)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn profile(&self, name: ProfileName) -> Profile {
        Profile {
            folder: self.root.join(PROFILES).join(name.as_str()),
            name,
            state_dir: self.clone(),
        }
    }

    pub fn spool(&self, id: SpoolId) -> Spool {
        Spool { folder: self.root.join(SPOOLS).join(id.as_str()), id, state_dir: self.clone() }
    }

    pub fn notices(&self) -> Notices {
        Notices { folder: self.root.join(NOTICES), temp_folder: self.temp_folder() }
    }

    pub(super) fn temp_folder(&self) -> TempFolder {
        TempFolder(self.root.join(TEMP_FOLDER))
    }

    pub(super) fn profiles(&self) -> io::Result<Vec<Profile>> {
        let names = disk::names(&self.root.join(PROFILES))?;
        let names = names.into_iter().filter_map(|name| name.into_string().ok()?.try_into().ok());
        Ok(names.map(|name| self.profile(name)).collect())
    }

    pub(super) fn spools(&self) -> io::Result<Vec<Spool>> {
        let names = disk::names(&self.root.join(SPOOLS))?;
        let ids = names.into_iter().filter_map(|name| name.into_string().ok()?.try_into().ok());
        Ok(ids.map(|id| self.spool(id)).collect())
    }

    /// The latest to a spool's account, or `None` if nobody is signed in as it.
    pub(super) fn latest_sign_in(&self, spool: &SpoolId) -> Result<Option<SignedIn>> {
        let (mut candidates, mut unreadable) = (Vec::<SignedIn>::new(), None::<Error>);
        for profile in self.profiles()? {
            match profile.signed_in() {
                Ok(found) => candidates.extend(found.filter(|it| it.credential.spool() == *spool)),
                Err(error) => unreadable = Some(error),
            }
        }
        match candidates.into_iter().max_by_key(|candidate| candidate.at) {
            Some(latest) => Ok(Some(latest)),
            None => unreadable.map_or(Ok(None), Err),
        }
    }

    /// Changes nothing where a `login` or `logout` has come between.
    pub(super) fn replace_credential(&self, old: &Credential, new: &Credential) -> io::Result<()> {
        let _accounts = self.lock_accounts_exclusive()?;
        for profile in self.profiles()? {
            if let Ok(Some(signed_in)) = profile.signed_in()
                && signed_in.credential == *old
            {
                profile.save(&SignedIn { credential: new.clone(), ..signed_in })?;
            }
        }
        Ok(())
    }

    /// While this is held, no profile changes its spool. Never held across a request.
    pub(super) fn lock_accounts_shared(&self) -> io::Result<Lock> {
        Lock::shared(&self.accounts_lock())
    }

    /// While this is held, nothing is being queued anywhere.
    pub(super) fn lock_accounts_exclusive(&self) -> io::Result<Lock> {
        Lock::exclusive(&self.accounts_lock())
    }

    fn accounts_lock(&self) -> PathBuf {
        self.root.join("accounts.lock")
    }
}
