//! A spool holds one account's entries, as one file each in a folder for each state.

mod entry_name;
mod keys;
mod pace;
mod pause;
mod queue;
mod unconfirmed;

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use chrono::Utc;

pub use entry_name::EntryName;
use entry_name::RetryState;

use super::disk::{self, Lock};
use super::profile::{self, Profile};
use super::stored::{self, Unreadable};
use super::{Entry, Limits, SpoolId, StateDir};

const LIMITS: &str = "limits.json";
/// The name must never change, because a drainer of an older release may still be running.
const FLUSH_LOCK: &str = "pass.lock";
const DRAINER_LOCK: &str = "drainer.lock";

#[derive(Clone, Copy, PartialEq)]
pub enum EntryState {
    Queued,
    /// The entry was refused for good, or is damaged.
    Failed,
    Expired,
    /// The cap pushed the entry out of the queue.
    Dropped,
}

impl EntryState {
    const ALL: [Self; 4] = [Self::Failed, Self::Expired, Self::Dropped, Self::Queued];

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queue",
            Self::Failed => "failed",
            Self::Expired => "expired",
            Self::Dropped => "dropped",
        }
    }
}

#[derive(Clone)]
pub struct Spool {
    pub id: SpoolId,
    pub folder: PathBuf,
    pub(super) state_dir: StateDir,
}

impl Spool {
    pub fn new(state_dir: &StateDir, id: SpoolId) -> Self {
        let folder = state_dir.spools_folder().join(id.as_str());
        Self { id, folder, state_dir: state_dir.clone() }
    }

    /// Finds the spool of the account that is signed in, or of a first sign-in under way.
    pub fn of_profile(profile: &Profile) -> anyhow::Result<Option<Self>> {
        let _accounts = profile.state_dir.lock_accounts_shared()?;
        Ok(match profile.credential()? {
            Some(credential) => Some(Self::new(&profile.state_dir, credential.spool_id())),
            None => profile.is_signing_in()?.then(|| Self::provisional(profile)),
        })
    }

    /// Plays wait in this spool until a first sign-in has named their account.
    pub(super) fn provisional(profile: &Profile) -> Self {
        Self::new(&profile.state_dir, SpoolId::provisional(profile.name.as_str()))
    }

    pub(super) fn all(state_dir: &StateDir) -> io::Result<Vec<Self>> {
        let names = disk::names(&state_dir.spools_folder())?;
        let ids = names.into_iter().filter_map(|name| name.into_string().ok()?.try_into().ok());
        Ok(ids.map(|id| Self::new(state_dir, id)).collect())
    }

    /// Lists the entries in one state, in the order queued.
    pub fn names(&self, state: EntryState) -> io::Result<Vec<EntryName>> {
        let names = disk::names(&self.folder_of(state))?;
        let mut names: Vec<_> = names.into_iter().map(EntryName::from_name).collect();
        names.sort_unstable();
        Ok(names)
    }

    pub fn count(&self, state: EntryState) -> io::Result<usize> {
        Ok(disk::names(&self.folder_of(state))?.len())
    }

    /// Returns the state of the entry with this key, if it is still in the spool.
    pub fn find(&self, key: &str) -> io::Result<Option<EntryState>> {
        let _entries = self.lock_entries()?;
        for state in EntryState::ALL {
            if self.names(state)?.iter().any(|name| name.key == key) {
                return Ok(Some(state));
            }
        }
        Ok(None)
    }

    /// Puts back everything that was set aside, and says how much that was.
    pub fn retry(&self) -> io::Result<usize> {
        let _entries = self.lock_entries()?;
        let mut count = 0;
        for state in EntryState::ALL.into_iter().filter(|state| *state != EntryState::Queued) {
            let retry_state =
                if state == EntryState::Failed { RetryState::Alone } else { RetryState::Retried };
            for old in self.names(state)? {
                let new = EntryName::new(old.position, Utc::now(), retry_state, old.key.clone());
                disk::rename(&self.path(state, &old), &self.path(EntryState::Queued, &new))?;
                count += 1;
            }
            self.sync_move(state, EntryState::Queued)?;
        }
        Ok(count)
    }

    /// Loads the saved limits. If the file is lost, the defaults apply, but nothing expires.
    pub(super) fn limits(&self) -> Limits {
        self.saved_limits().unwrap_or_else(|| {
            let signed_in = profile::latest_sign_in(&self.state_dir, &self.id).ok().flatten();
            let defaults =
                signed_in.map_or(Limits::FOR_SERVER, |it| it.credential.default_limits());
            Limits { max_age_seconds: None, ..defaults }
        })
    }

    /// Makes the spool ready for entries, under these limits.
    pub(super) fn prepare(&self, limits: &Limits) -> io::Result<()> {
        if self.saved_limits() != Some(*limits) || !self.folder_of(EntryState::Queued).is_dir() {
            self.create()?;
            self.state_dir
                .temp_folder()
                .replace(&self.folder.join(LIMITS), &stored::encode(limits)?)?;
        }
        Ok(())
    }

    fn create(&self) -> io::Result<()> {
        disk::create_folder(&self.folder)?;
        EntryState::ALL
            .into_iter()
            .try_for_each(|state| disk::create_folder(&self.folder_of(state)))
    }

    pub(super) fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        self.state_dir.notices().withdraw(&self.pause_notice());
        self.state_dir.temp_folder().discard_folder(&self.folder)
    }

    /// Hard-links every entry of another spool into this one. It is idempotent.
    pub(super) fn adopt(&self, other: &Self) -> io::Result<()> {
        self.create()?;
        let _entries = other.lock_entries()?;
        for state in EntryState::ALL {
            for name in other.names(state)? {
                match disk::link(other.path(state, &name), &self.path(state, &name)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    outcome => outcome?,
                }
            }
            disk::sync_folder(&self.folder_of(state))?;
        }
        Ok(())
    }

    /// Returns every entry in every state, or why it cannot be read.
    pub(super) fn contents(&self) -> io::Result<Vec<(EntryState, Result<Entry, String>)>> {
        let mut contents = Vec::new();
        for state in EntryState::ALL {
            let names = self.names(state)?;
            let entries = names.iter().filter_map(|name| self.read(state, name).transpose());
            contents.extend(entries.map(|entry| (state, entry.map_err(|it| it.to_string()))));
        }
        Ok(contents)
    }

    /// A flush holds this lock, so that no two send the same batch.
    pub(super) fn lock_flush(&self, may_wait: bool) -> io::Result<Option<Lock>> {
        let path = self.folder.join(FLUSH_LOCK);
        if may_wait { Lock::exclusive(&path).map(Some) } else { Lock::try_exclusive(&path) }
    }

    /// A drainer holds this lock for its lifetime. Returns `None` if there is one already.
    pub(super) fn lock_drainer(&self) -> io::Result<Option<Lock>> {
        Lock::try_exclusive(&self.folder.join(DRAINER_LOCK))
    }

    pub fn has_drainer(&self) -> io::Result<bool> {
        Lock::is_held(&self.folder.join(DRAINER_LOCK))
    }

    pub(super) fn is_being_flushed(&self) -> io::Result<bool> {
        Lock::is_held(&self.folder.join(FLUSH_LOCK))
    }

    /// This lock is held while entries are added, moved or removed, and never across a request.
    fn lock_entries(&self) -> io::Result<Lock> {
        Lock::exclusive(&self.folder.join("shelves.lock"))
    }

    /// Syncs the target folder first, so that a power cut can duplicate an entry but not lose it.
    fn sync_move(&self, from: EntryState, to: EntryState) -> io::Result<()> {
        disk::sync_folder(&self.folder_of(to))?;
        disk::sync_folder(&self.folder_of(from))
    }

    pub(super) fn saved_limits(&self) -> Option<Limits> {
        stored::load(&self.folder.join(LIMITS)).ok()?
    }

    fn read(&self, state: EntryState, name: &EntryName) -> Result<Option<Entry>, Unreadable> {
        stored::load(&self.path(state, name))
    }

    fn folder_of(&self, state: EntryState) -> PathBuf {
        self.folder.join(state.name())
    }

    fn path(&self, state: EntryState, name: &EntryName) -> PathBuf {
        self.folder_of(state).join(&name.file_name)
    }
}
