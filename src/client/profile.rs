//! A name for one sign-in, with its credential and its bookmark.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::atproto::Handle;
use super::disk::Lock;
use super::{Credential, Enqueuer, Limits, Settings, Spool, SpoolId, StateDir, stored};

/// Safe as a folder's name, also where file names ignore case.
#[derive(Clone, PartialEq)]
pub struct ProfileName(String);

impl ProfileName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ProfileName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
        if (1..=64).contains(&name.len()) && name.bytes().all(is_allowed) {
            return Ok(Self(name));
        }
        Err("must be 1 to 64 lower-case letters, digits, hyphens and underscores")
    }
}

pub struct Profile {
    pub name: ProfileName,
    pub(super) folder: PathBuf,
    pub(super) state_dir: StateDir,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SignedIn {
    pub at: DateTime<Utc>,
    pub credential: Credential,
}

impl Profile {
    /// `None` only if there is none. One that cannot be read is an error, not a logout.
    pub fn credential(&self) -> Result<Option<Credential>> {
        Ok(self.signed_in()?.map(|signed_in| signed_in.credential))
    }

    /// The spool of the account that is signed in, or of a first sign-in under way.
    pub fn spool(&self) -> Result<Option<Spool>> {
        let _accounts = self.state_dir.lock_accounts_shared()?;
        self.current_spool()
    }

    /// Runs `work` at the spool's door, which no `login` or `logout` can move meanwhile.
    pub fn with_enqueuer<T>(
        &self,
        settings: &Settings,
        work: impl FnOnce(Enqueuer) -> Result<T>,
    ) -> Result<T> {
        let _accounts = self.state_dir.lock_accounts_shared()?;
        let spool = self.current_spool()?.ok_or_else(|| self.not_signed_in())?;
        let repo = match self.credential()? {
            Some(Credential::Server(_)) => None,
            Some(Credential::Pds(pds)) => Some(pds.did().to_string()),
            None => stored::load::<Handle>(&self.handle_file())?.map(|handle| handle.to_string()),
        };
        let limits =
            settings.limits(if repo.is_some() { Limits::FOR_PDS } else { Limits::FOR_SERVER });
        spool.prepare(&limits)?;
        work(Enqueuer { spool, limits, repo, play_collection: &settings.play_collection })
    }

    pub fn not_signed_in(&self) -> Error {
        anyhow!("profile {} is not signed in; run `spinslip login`", self.name.as_str())
    }

    fn current_spool(&self) -> Result<Option<Spool>> {
        Ok(match self.credential()? {
            Some(credential) => Some(self.state_dir.spool(credential.spool())),
            None => self.is_signing_in()?.then(|| self.provisional_spool()),
        })
    }

    pub(super) fn signed_in(&self) -> Result<Option<SignedIn>> {
        stored::load(&self.credential_file())
            .context("the credential cannot be read, so plays wait for a `spinslip login`")
    }

    pub(super) fn save(&self, signed_in: &SignedIn) -> io::Result<()> {
        self.state_dir.temp_folder().replace(&self.credential_file(), &stored::encode(signed_in)?)
    }

    pub(super) fn is_signing_in(&self) -> io::Result<bool> {
        Ok(self.folder.is_dir() && Lock::is_held(&self.sign_in_lock())?)
    }

    /// Where plays wait while a first sign-in has not yet named their account.
    pub(super) fn provisional_spool(&self) -> Spool {
        self.state_dir.spool(SpoolId::provisional(&self.name))
    }

    pub(super) fn credential_file(&self) -> PathBuf {
        self.folder.join("credential.json")
    }

    /// Names the account of a sign-in to a PDS while that is under way.
    pub(super) fn handle_file(&self) -> PathBuf {
        self.folder.join("sign-in.json")
    }

    pub(super) fn sign_in_lock(&self) -> PathBuf {
        self.folder.join("sign-in.lock")
    }
}
