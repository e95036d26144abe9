//! One account's entries on disk: a file each, which moves between shelves by its name.

mod entry;
mod id;
mod keys;
mod pace;
mod pause;
mod queue;
mod ticket;

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use chrono::Utc;

pub use entry::Entry;
pub use id::SpoolId;
use ticket::Standing;
pub use ticket::Ticket;

use super::disk::{self, Lock};
use super::stored::{self, Unreadable};
use super::{Home, Limits};

const LIMITS: &str = "limits.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Queue,
    /// Refused for good, or damaged.
    Failed,
    Expired,
    /// Pushed out by the cap.
    Dropped,
}

impl Shelf {
    const ALL: [Self; 4] = [Self::Failed, Self::Expired, Self::Dropped, Self::Queue];

    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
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
    pub(super) home: Home,
}

impl Spool {
    /// In the order queued.
    pub fn tickets(&self, shelf: Shelf) -> io::Result<Vec<Ticket>> {
        let names = disk::names(&self.shelf(shelf))?;
        let mut tickets: Vec<_> = names.into_iter().map(Ticket::from_name).collect();
        tickets.sort_unstable();
        Ok(tickets)
    }

    pub fn count(&self, shelf: Shelf) -> io::Result<usize> {
        Ok(disk::names(&self.shelf(shelf))?.len())
    }

    /// Where the entry with this key is, if it is still here.
    pub fn find(&self, key: &str) -> io::Result<Option<Shelf>> {
        let _shelves = self.lock_shelves()?;
        for shelf in Shelf::ALL {
            if self.tickets(shelf)?.iter().any(|ticket| ticket.key == key) {
                return Ok(Some(shelf));
            }
        }
        Ok(None)
    }

    /// Puts back everything that was set aside, and says how much that was.
    pub fn retry(&self) -> io::Result<usize> {
        let _shelves = self.lock_shelves()?;
        let mut count = 0;
        for shelf in Shelf::ALL.into_iter().filter(|shelf| *shelf != Shelf::Queue) {
            let standing = if shelf == Shelf::Failed { Standing::Alone } else { Standing::Retried };
            for old in self.tickets(shelf)? {
                let new = Ticket::new(old.position, Utc::now(), standing, old.key.clone());
                disk::rename(&self.path(shelf, &old), &self.path(Shelf::Queue, &new))?;
                count += 1;
            }
            self.sync_move(shelf, Shelf::Queue)?;
        }
        Ok(count)
    }

    /// The saved limits. The destination's own stand in for a lost file, but expire nothing.
    pub(super) fn limits(&self) -> Limits {
        self.saved_limits().unwrap_or_else(|| {
            let signed_in = self.home.latest_sign_in(&self.id).ok().flatten();
            let defaults =
                signed_in.map_or(Limits::FOR_SERVER, |it| it.credential.default_limits());
            Limits { max_age_seconds: None, ..defaults }
        })
    }

    /// Makes the spool ready for entries, under these limits.
    pub(super) fn prepare(&self, limits: &Limits) -> io::Result<()> {
        if self.saved_limits() != Some(*limits) || !self.shelf(Shelf::Queue).is_dir() {
            self.create()?;
            self.home.drafts().replace(&self.folder.join(LIMITS), &stored::encode(limits)?)?;
        }
        Ok(())
    }

    fn create(&self) -> io::Result<()> {
        disk::create_folder(&self.folder)?;
        Shelf::ALL.into_iter().try_for_each(|shelf| disk::create_folder(&self.shelf(shelf)))
    }

    pub(super) fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        self.home.drafts().discard_folder(&self.folder)
    }

    /// Takes in every entry of another spool, which keeps them too. It can be repeated.
    pub(super) fn adopt(&self, other: &Self) -> io::Result<()> {
        self.create()?;
        let _shelves = other.lock_shelves()?;
        for shelf in Shelf::ALL {
            for ticket in other.tickets(shelf)? {
                match disk::link(other.path(shelf, &ticket), &self.path(shelf, &ticket)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    outcome => outcome?,
                }
            }
            disk::sync_folder(&self.shelf(shelf))?;
        }
        Ok(())
    }

    /// Every entry on every shelf, or why it cannot be read.
    pub(super) fn contents(&self) -> io::Result<Vec<(Shelf, Result<Entry, String>)>> {
        let mut contents = Vec::new();
        for shelf in Shelf::ALL {
            let tickets = self.tickets(shelf)?;
            let entries = tickets.iter().filter_map(|ticket| self.read(shelf, ticket).transpose());
            contents.extend(entries.map(|entry| (shelf, entry.map_err(|it| it.to_string()))));
        }
        Ok(contents)
    }

    /// Held for a pass, so that no two send the same batch. `None` if that would mean a wait.
    pub(super) fn lock_pass(&self, may_wait: bool) -> io::Result<Option<Lock>> {
        let path = self.folder.join("pass.lock");
        if may_wait { Lock::exclusive(&path).map(Some) } else { Lock::try_exclusive(&path) }
    }

    /// Held for as long as a drainer lives. `None` if there is one already.
    pub(super) fn lock_drainer(&self) -> io::Result<Option<Lock>> {
        Lock::try_exclusive(&self.folder.join("drainer.lock"))
    }

    /// Held while entries come, move or go, and never across a request.
    fn lock_shelves(&self) -> io::Result<Lock> {
        Lock::exclusive(&self.folder.join("shelves.lock"))
    }

    /// The receiving side first: a power cut may then leave an entry on both, never on neither.
    fn sync_move(&self, from: Shelf, to: Shelf) -> io::Result<()> {
        disk::sync_folder(&self.shelf(to))?;
        disk::sync_folder(&self.shelf(from))
    }

    fn saved_limits(&self) -> Option<Limits> {
        stored::load(&self.folder.join(LIMITS)).ok()?
    }

    fn read(&self, shelf: Shelf, ticket: &Ticket) -> Result<Option<Entry>, Unreadable> {
        stored::load(&self.path(shelf, ticket))
    }

    fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.folder.join(shelf.name())
    }

    fn path(&self, shelf: Shelf, ticket: &Ticket) -> PathBuf {
        self.shelf(shelf).join(&ticket.file_name)
    }
}
