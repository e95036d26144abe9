//! The way into a spool: the checks, the keys and the limits that its destination calls for.

use std::io;

use anyhow::Result;

use super::atproto::{Content, Nsid, Record};
use super::{Entry, Limits, Spool};
use crate::wire::{Checked, Play};

pub struct Door<'a> {
    pub spool: Spool,
    pub(super) limits: Limits,
    /// The account on a PDS: its DID or, until a first sign-in has found that, its handle.
    pub(super) repo: Option<String>,
    pub(super) play_collection: &'a Nsid,
}

/// What passed the checks.
pub enum Admitted {
    Play(Checked<Play>),
    Record(Content),
}

impl Door<'_> {
    pub fn is_to_pds(&self) -> bool {
        self.repo.is_some()
    }

    pub fn admit(&self, play: Play) -> Result<Admitted> {
        let play = Checked::new(play)?;
        if self.is_to_pds() {
            Content::of_play(self.play_collection.clone(), play).map(Admitted::Record)
        } else {
            Ok(Admitted::Play(play))
        }
    }

    /// Queues it, and returns its key and the name that it will have at the destination.
    pub fn post(&self, admitted: Admitted) -> io::Result<(String, String)> {
        let entry = self.keyed(vec![admitted])?.remove(0);
        self.spool.push(std::slice::from_ref(&entry), &self.limits)?;
        let name = match (&entry, &self.repo) {
            (Entry::Record(record), Some(repo)) => record.uri(repo),
            _ => entry.key(),
        };
        Ok((entry.key(), name))
    }

    /// Gives the records keys that rise in this order.
    pub(super) fn keyed(&self, admitted: Vec<Admitted>) -> io::Result<Vec<Entry>> {
        let records = admitted.iter().filter(|it| matches!(it, Admitted::Record(_))).count();
        let mut keys = self.spool.reserve_keys(records)?;
        let entry = |admitted| match admitted {
            Admitted::Play(play) => Entry::Play(play),
            Admitted::Record(content) => {
                Entry::Record(Record { key: keys.next().expect("one for each record"), content })
            }
        };
        Ok(admitted.into_iter().map(entry).collect())
    }
}
