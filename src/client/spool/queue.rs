//! How entries join the queue and leave it: always by name, never by count.

use std::io;

use chrono::{TimeDelta, Utc};

use super::keys::first_free;
use super::{Entry, EntryName, EntryState, RetryState, Spool};
use crate::client::notices::entries;
use crate::client::{Limits, disk, stored};

impl Spool {
    /// Returns once the entries would survive a power cut. A key already queued is success.
    ///
    /// Past the cap the oldest are then set aside. If only that fails, they stay, which is safe.
    pub fn push(&self, new: &[Entry], limits: &Limits) -> io::Result<()> {
        let _entries = self.lock_entries()?;
        let mut queue = self.names(EntryState::Queued)?;
        let already_queued = queue.len();
        let published = new
            .iter()
            .try_for_each(|entry| self.publish(entry, &mut queue))
            .and_then(|()| disk::sync_folder(&self.folder_of(EntryState::Queued)));
        if published.is_err() {
            // The new entries are rolled back, because the caller may retry under a new key.
            for name in &queue[already_queued..] {
                let _ = disk::remove(&self.path(EntryState::Queued, name));
            }
            return published;
        }

        queue.sort_unstable();
        queue.retain(|name| name.retry_state == RetryState::New);
        let excess = queue.len().saturating_sub(limits.max_items as usize);
        let why = format!("the spool is full at {} (SPINSLIP_SPOOL_MAX_ITEMS)", limits.max_items);
        let _ = self.move_aside(&queue[..excess], EntryState::Dropped, &why);
        Ok(())
    }

    fn publish(&self, entry: &Entry, queue: &mut Vec<EntryName>) -> io::Result<()> {
        let (key, now) = (entry.key(), Utc::now());
        if queue.iter().all(|name| name.key != key) {
            let position = match entry {
                // The position is the key, so the queue is in key order whoever locked first.
                Entry::Record(record) => record.key.micros(),
                Entry::Play(_) => {
                    first_free(queue.last().map(|last| last.position), now.timestamp_micros())
                }
            };
            let name = EntryName::new(position, now, RetryState::New, key);
            let temp_file = self.state_dir.temp_folder().write(&stored::encode(entry)?)?;
            disk::link(&temp_file, &self.path(EntryState::Queued, &name))?;
            queue.push(name);
        }
        Ok(())
    }

    /// Reads the next batch, of up to `most` entries. Damaged ones are set aside.
    pub(in crate::client) fn front(&self, most: usize) -> io::Result<(Vec<EntryName>, Vec<Entry>)> {
        let _entries = self.lock_entries()?;
        let (mut names, mut batch) = (Vec::new(), Vec::new());
        for name in self.names(EntryState::Queued)? {
            let is_alone = name.retry_state == RetryState::Alone;
            if batch.len() == most || (is_alone && !batch.is_empty()) {
                break;
            }
            match self.read(EntryState::Queued, &name) {
                Ok(Some(entry)) => {
                    names.push(name);
                    batch.push(entry);
                    if is_alone {
                        break;
                    }
                }
                // Under the lock, a name without a file is a dangling link.
                Ok(None) => self.move_aside(&[name], EntryState::Failed, "its file is missing")?,
                Err(why) => self.move_aside(&[name], EntryState::Failed, &why.to_string())?,
            }
        }
        Ok((names, batch))
    }

    /// Replaces what a queued entry holds, unless it has left the queue.
    pub(in crate::client) fn rewrite(&self, name: &EntryName, entry: &Entry) -> io::Result<()> {
        let _entries = self.lock_entries()?;
        let path = self.path(EntryState::Queued, name);
        if path.try_exists()? {
            self.state_dir.temp_folder().replace(&path, &stored::encode(entry)?)?;
        }
        Ok(())
    }

    /// The removal is not synced, since an entry that a power cut brings back is a mere duplicate.
    pub(in crate::client) fn remove_delivered(&self, names: &[EntryName]) -> io::Result<()> {
        let _entries = self.lock_entries()?;
        for name in names {
            if !disk::remove(&self.path(EntryState::Queued, name))? {
                // The cap pushed the entry out while its request was under way.
                disk::remove(&self.path(EntryState::Dropped, name))?;
            }
        }
        Ok(())
    }

    pub(in crate::client) fn fail(&self, names: &[EntryName], why: &str) -> io::Result<()> {
        let _entries = self.lock_entries()?;
        self.move_aside(names, EntryState::Failed, why)
    }

    pub(in crate::client) fn expire(&self, limits: &Limits) -> io::Result<()> {
        let Some(max_age) = limits.max_age_seconds else { return Ok(()) };
        let cutoff = Utc::now() - TimeDelta::seconds(max_age.into());
        if self.was_paused_since(cutoff) {
            return Ok(());
        }
        let _entries = self.lock_entries()?;
        let mut names = self.names(EntryState::Queued)?;
        names.retain(|name| name.queued_at.is_some_and(|queued_at| queued_at < cutoff));
        let why = format!("not sent within {max_age} seconds (SPINSLIP_SPOOL_MAX_AGE)");
        self.move_aside(&names, EntryState::Expired, &why)
    }

    fn move_aside(&self, names: &[EntryName], state: EntryState, why: &str) -> io::Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        // The notice comes first, so that a crash cannot make the move a silent one.
        self.state_dir.notices().leave(&format!(
            "{} set aside in {}/: {why}; `spinslip retry` queues again what is set aside",
            entries(names.len()),
            state.name()
        ));
        if !self.folder_of(state).is_dir() {
            disk::create_folder(&self.folder_of(state))?;
        }
        for name in names {
            let moved = disk::rename(&self.path(EntryState::Queued, name), &self.path(state, name));
            disk::unless_missing(moved)?;
        }
        self.sync_move(EntryState::Queued, state)
    }
}
