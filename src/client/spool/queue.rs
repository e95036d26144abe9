//! How entries join the queue and leave it: always by name, never by count.

use std::io;

use chrono::{TimeDelta, Utc};

use super::keys::first_free;
use super::{Entry, Shelf, Spool, Standing, Ticket};
use crate::client::notices::entries;
use crate::client::{Limits, disk, stored};

impl Spool {
    /// Returns once the entries would survive a power cut. A key already queued is success.
    ///
    /// Past the cap the oldest are then set aside. If only that fails, they stay, which is safe.
    pub fn push(&self, new: &[Entry], limits: &Limits) -> io::Result<()> {
        let _shelves = self.lock_shelves()?;
        let mut queue = self.tickets(Shelf::Queue)?;
        let already_queued = queue.len();
        let published = new
            .iter()
            .try_for_each(|entry| self.publish(entry, &mut queue))
            .and_then(|()| disk::sync_folder(&self.shelf(Shelf::Queue)));
        if published.is_err() {
            // A caller that hears of a failure may try again, under a new key.
            for ticket in &queue[already_queued..] {
                let _ = disk::remove(&self.path(Shelf::Queue, ticket));
            }
            return published;
        }

        queue.sort_unstable();
        queue.retain(|ticket| ticket.standing == Standing::New);
        let excess = queue.len().saturating_sub(limits.max_items as usize);
        let why = format!("the spool is full at {} (SPINSLIP_SPOOL_MAX_ITEMS)", limits.max_items);
        let _ = self.move_aside(&queue[..excess], Shelf::Dropped, &why);
        Ok(())
    }

    fn publish(&self, entry: &Entry, queue: &mut Vec<Ticket>) -> io::Result<()> {
        let (key, now) = (entry.key(), Utc::now());
        if queue.iter().all(|ticket| ticket.key != key) {
            let position = match entry {
                // So the queue is in the order of the keys, whoever took the lock first.
                Entry::Record(record) => record.key.micros(),
                Entry::Play(_) => {
                    first_free(queue.last().map(|last| last.position), now.timestamp_micros())
                }
            };
            let ticket = Ticket::new(position, now, Standing::New, key);
            let draft = self.home.drafts().write(&stored::encode(entry)?)?;
            disk::link(&draft, &self.path(Shelf::Queue, &ticket))?;
            queue.push(ticket);
        }
        Ok(())
    }

    /// The oldest entries that may travel together, up to `most`. Damaged ones are set aside.
    pub(in crate::client) fn front(&self, most: usize) -> io::Result<(Vec<Ticket>, Vec<Entry>)> {
        let _shelves = self.lock_shelves()?;
        let (mut tickets, mut batch) = (Vec::new(), Vec::new());
        for ticket in self.tickets(Shelf::Queue)? {
            let is_alone = ticket.standing == Standing::Alone;
            if batch.len() == most || (is_alone && !batch.is_empty()) {
                break;
            }
            match self.read(Shelf::Queue, &ticket) {
                Ok(Some(entry)) => {
                    tickets.push(ticket);
                    batch.push(entry);
                    if is_alone {
                        break;
                    }
                }
                // Under the lock, a name without a file is a dangling link.
                Ok(None) => self.move_aside(&[ticket], Shelf::Failed, "its file is missing")?,
                Err(why) => self.move_aside(&[ticket], Shelf::Failed, &why.to_string())?,
            }
        }
        Ok((tickets, batch))
    }

    /// Replaces what a queued entry holds, unless it has left the queue.
    pub(in crate::client) fn rewrite(&self, ticket: &Ticket, entry: &Entry) -> io::Result<()> {
        let _shelves = self.lock_shelves()?;
        let path = self.path(Shelf::Queue, ticket);
        if path.try_exists()? {
            self.home.drafts().replace(&path, &stored::encode(entry)?)?;
        }
        Ok(())
    }

    /// Not synced: an entry that a power cut brings back is resent, and counted as a duplicate.
    pub(in crate::client) fn remove_delivered(&self, tickets: &[Ticket]) -> io::Result<()> {
        let _shelves = self.lock_shelves()?;
        for ticket in tickets {
            if !disk::remove(&self.path(Shelf::Queue, ticket))? {
                // The cap pushed it out while it was on its way.
                disk::remove(&self.path(Shelf::Dropped, ticket))?;
            }
        }
        Ok(())
    }

    pub(in crate::client) fn fail(&self, tickets: &[Ticket], why: &str) -> io::Result<()> {
        let _shelves = self.lock_shelves()?;
        self.move_aside(tickets, Shelf::Failed, why)
    }

    pub(in crate::client) fn expire(&self, limits: &Limits) -> io::Result<()> {
        let Some(max_age) = limits.max_age_seconds else { return Ok(()) };
        let cutoff = Utc::now() - TimeDelta::seconds(max_age.into());
        if self.was_paused_since(cutoff) {
            return Ok(());
        }
        let _shelves = self.lock_shelves()?;
        let mut tickets = self.tickets(Shelf::Queue)?;
        tickets.retain(|ticket| ticket.queued_at.is_some_and(|queued_at| queued_at < cutoff));
        let why = format!("not sent within {max_age} seconds (SPINSLIP_SPOOL_MAX_AGE)");
        self.move_aside(&tickets, Shelf::Expired, &why)
    }

    fn move_aside(&self, tickets: &[Ticket], shelf: Shelf, why: &str) -> io::Result<()> {
        if tickets.is_empty() {
            return Ok(());
        }
        // The notice comes first, so that a crash cannot make the move a silent one.
        self.home.notices().leave(&format!(
            "{} set aside in {}/: {why}; `spinslip retry` queues again what is set aside",
            entries(tickets.len()),
            shelf.name()
        ));
        if !self.shelf(shelf).is_dir() {
            disk::create_folder(&self.shelf(shelf))?;
        }
        for ticket in tickets {
            let moved = disk::rename(&self.path(Shelf::Queue, ticket), &self.path(shelf, ticket));
            disk::unless_missing(moved)?;
        }
        self.sync_move(Shelf::Queue, shelf)
    }
}
