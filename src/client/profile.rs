//! A name for one sign-in, with its credential and its bookmark.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::disk::{self, Lock};
use super::{Credential, SpoolId, StateDir, stored};

/// A profile's name is safe as a folder's name, also where file names ignore case.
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
    pub fn new(state_dir: &StateDir, name: ProfileName) -> Self {
        let folder = state_dir.profiles_folder().join(name.as_str());
        Self { name, folder, state_dir: state_dir.clone() }
    }

    pub(super) fn all(state_dir: &StateDir) -> io::Result<Vec<Self>> {
        let names = disk::names(&state_dir.profiles_folder())?;
        let names = names.into_iter().filter_map(|name| name.into_string().ok()?.try_into().ok());
        Ok(names.map(|name| Self::new(state_dir, name)).collect())
    }

    /// Returns `None` only if there is no credential. An unreadable one is an error, not a logout.
    pub fn credential(&self) -> Result<Option<Credential>> {
        Ok(self.signed_in()?.map(|signed_in| signed_in.credential))
    }

    pub fn not_signed_in(&self) -> Error {
        anyhow!("profile {} is not signed in; run `{}`", self.name.as_str(), self.login_command())
    }

    /// Returns what a person types to sign this profile in.
    pub fn login_command(&self) -> String {
        match self.name.as_str() {
            "default" => "spinslip login".to_owned(),
            name => format!("spinslip login --profile {name}"),
        }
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

    pub(super) fn credential_file(&self) -> PathBuf {
        self.folder.join("credential.json")
    }

    /// This file holds the handle while a sign-in to a PDS is under way.
    pub(super) fn handle_file(&self) -> PathBuf {
        self.folder.join("sign-in.json")
    }

    pub(super) fn sign_in_lock(&self) -> PathBuf {
        self.folder.join("sign-in.lock")
    }
}

/// Finds the latest sign-in to a spool's account, in any profile.
pub(super) fn latest_sign_in(state_dir: &StateDir, spool: &SpoolId) -> Result<Option<SignedIn>> {
    let (mut candidates, mut unreadable) = (Vec::<SignedIn>::new(), None::<Error>);
    for profile in Profile::all(state_dir)? {
        match profile.signed_in() {
            Ok(found) => candidates.extend(found.filter(|it| it.credential.spool_id() == *spool)),
            Err(error) => unreadable = Some(error),
        }
    }
    match candidates.into_iter().max_by_key(|candidate| candidate.at) {
        Some(latest) => Ok(Some(latest)),
        None => unreadable.map_or(Ok(None), Err),
    }
}

/// Saves a renewed credential, unless a `login` or `logout` has replaced the old one meanwhile.
pub(super) fn replace_credential(
    state_dir: &StateDir,
    old: &Credential,
    new: &Credential,
) -> io::Result<()> {
    let _accounts = state_dir.lock_accounts_exclusive()?;
    for profile in Profile::all(state_dir)? {
        if let Ok(Some(signed_in)) = profile.signed_in()
            && signed_in.credential == *old
        {
            profile.save(&SignedIn { credential: new.clone(), ..signed_in })?;
        }
    }
    Ok(())
}
