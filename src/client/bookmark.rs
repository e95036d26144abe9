//! From a recently-played list to the spool: spool first, bookmark second.
//!
//! The next bookmark and its finished entries are first saved together as a pending file. Once the
//! entries are queued, that file becomes the bookmark. A crash in between leaves it for the next
//! run, which queues the same keys with the same times.

use std::io;

use anyhow::Result;
use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::disk::{self, Lock};
use super::http::excerpt;
use super::stored::{self, Unreadable};
use super::{Enqueuer, Entry, NewPlays, Profile, Settings, Validated};
use crate::services::apple_music::ListItem;

const BOOKMARK: &str = "bookmark.json";
const PENDING: &str = "pending.json";

#[derive(Serialize, Deserialize)]
struct Poll {
    /// The detector's bookmark, newest first. Release 0.1.0 saved its last reply here.
    list: Vec<String>,
    /// The new plays, oldest first.
    entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Found {
    pub plays: usize,
    pub skipped: Vec<String>,
    pub is_first_run: bool,
}

/// Reads the list, queues what is new in it and moves the bookmark.
pub fn sync_list(
    profile: &Profile,
    settings: &Settings,
    read_list: impl FnOnce() -> Result<Vec<ListItem>>,
) -> Result<Found> {
    // The lock is taken before the list is read, or a slow run could save an outdated bookmark.
    let _sync = Lock::exclusive(&profile.folder.join("sync.lock"))?;
    let mut found = Found::default();
    if let Some(poll) = load(profile, PENDING)? {
        Enqueuer::with(profile, settings, |enqueuer| commit(profile, &enqueuer, &poll))?;
        found.plays += poll.entries.len();
    }

    let listed = read_list()?;
    let previous = load(profile, BOOKMARK)?.map(|poll| poll.list).unwrap_or_default();
    let new = NewPlays::find(&previous, &listed)?;
    if new.bookmark == previous && new.items.is_empty() {
        return Ok(found);
    }
    found.plays += Enqueuer::with(profile, settings, |enqueuer| {
        let entries = enqueuer.assign_keys(validate(&enqueuer, &new, &mut found.skipped))?;
        let poll = Poll { entries, list: new.bookmark.clone() };
        profile
            .state_dir
            .temp_folder()
            .replace(&profile.folder.join(PENDING), &stored::encode(&poll)?)?;
        commit(profile, &enqueuer, &poll).map(|()| poll.entries.len())
    })?;
    Ok(Found { is_first_run: previous.is_empty(), ..found })
}

pub(super) fn forget(profile: &Profile) -> io::Result<()> {
    [PENDING, BOOKMARK]
        .iter()
        .try_for_each(|file| disk::remove(&profile.folder.join(file)).map(drop))
}

fn validate(enqueuer: &Enqueuer, new: &NewPlays, skipped: &mut Vec<String>) -> Vec<Validated> {
    new.stamped(Utc::now(), |item, play| {
        let (id, title) = (excerpt(&item.id), excerpt(&item.track.title));
        let skip = |fault| skipped.push(format!("{id} \"{title}\": {fault}"));
        enqueuer.validate(play).map_err(skip).ok()
    })
}

fn commit(profile: &Profile, enqueuer: &Enqueuer, poll: &Poll) -> Result<()> {
    enqueuer.spool.push(&poll.entries, &enqueuer.limits)?;
    disk::rename(&profile.folder.join(PENDING), &profile.folder.join(BOOKMARK))?;
    Ok(disk::sync_folder(&profile.folder)?)
}

/// A damaged file is set aside, since it would otherwise stop every sync from now on.
fn load(profile: &Profile, file: &str) -> Result<Option<Poll>> {
    let path = profile.folder.join(file);
    match stored::load(&path) {
        Err(damage @ Unreadable::Damaged(_)) => {
            profile.state_dir.notices().leave(&format!("{damage}, so sync went on without it"));
            disk::rename(&path, &path.with_extension("damaged"))?;
            Ok(None)
        }
        loaded => Ok(loaded?),
    }
}
