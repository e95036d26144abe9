//! Validates entries, gives them keys and queues them, as the spool's destination requires.

use std::io;

use anyhow::Result;

use super::atproto::{Content, Handle, Nsid, RepoRecord};
use super::{Credential, Entry, Limits, Profile, Settings, Spool, stored};
use crate::model::{Checked, Play};

pub struct Enqueuer<'a> {
    pub spool: Spool,
    pub(super) limits: Limits,
    /// The account on a PDS: its DID or, until a first sign-in has found that, its handle.
    repo: Option<String>,
    play_collection: &'a Nsid,
}

/// A play or a record that the destination would accept.
pub enum Validated {
    Play(Box<Checked<Play>>),
    Record(Content),
}

impl<'a> Enqueuer<'a> {
    /// Runs `work` on the profile's spool, which no `login` or `logout` can move meanwhile.
    pub fn with<T>(
        profile: &Profile,
        settings: &'a Settings,
        work: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        let _accounts = profile.state_dir.lock_accounts_shared()?;
        let spool = Spool::of_profile(profile)?.ok_or_else(|| profile.not_signed_in())?;
        let repo = match profile.credential()? {
            Some(Credential::Server(_)) => None,
            Some(Credential::Pds(pds)) => Some(pds.did().to_string()),
            None => stored::load::<Handle>(&profile.handle_file())?.map(|it| it.to_string()),
        };
        let defaults = if repo.is_some() { Limits::FOR_PDS } else { Limits::FOR_SERVER };
        let limits = settings.limits(spool.saved_limits(), defaults);
        spool.prepare(&limits)?;
        work(Self { spool, limits, repo, play_collection: &settings.play_collection })
    }

    pub fn is_to_pds(&self) -> bool {
        self.repo.is_some()
    }

    pub fn validate(&self, play: Play) -> Result<Validated> {
        let play = Checked::new(play)?;
        if self.is_to_pds() {
            Content::of_play(self.play_collection.clone(), play).map(Validated::Record)
        } else {
            Ok(Validated::Play(play.into()))
        }
    }

    /// Queues one entry, and returns its key and the name that it will have at the destination.
    pub fn post(&self, validated: Validated) -> io::Result<(String, String)> {
        let entry = self.assign_keys(vec![validated])?.remove(0);
        self.spool.push(std::slice::from_ref(&entry), &self.limits)?;
        let name = match (&entry, &self.repo) {
            (Entry::Record(record), Some(repo)) => record.uri(repo),
            _ => entry.key(),
        };
        Ok((entry.key(), name))
    }

    /// Gives the records keys that rise in this order.
    pub(super) fn assign_keys(&self, validated: Vec<Validated>) -> io::Result<Vec<Entry>> {
        let records = validated.iter().filter(|it| matches!(it, Validated::Record(_))).count();
        let mut keys = self.spool.reserve_keys(records)?;
        let entry = |validated| match validated {
            Validated::Play(play) => Entry::Play(play),
            Validated::Record(content) => Entry::Record(RepoRecord {
                key: keys.next().expect("one for each record"),
                content,
            }),
        };
        Ok(validated.into_iter().map(entry).collect())
    }
}
