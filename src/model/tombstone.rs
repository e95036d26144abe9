//! What is left of a deleted play, and recognising that play when it comes again under a new id.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::play::Play;
use super::spelling::Spelling;

/// Two plays of one track that are less than this apart are one listen.
pub const COLLAPSE_WINDOW: TimeDelta = TimeDelta::seconds(1);

pub struct Deletion {
    pub id: Uuid,
    pub seen_at: DateTime<Utc>,
    pub source: String,
    pub sender: Option<String>,
    /// A deletion without its track's key matches by id alone.
    pub track_key: Option<i64>,
    /// A deletion without these joins no other sender's play.
    pub remains: Option<Remains>,
}

/// What it takes to join a deleted play with another sender's report of the same listening.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remains {
    pub senders: Vec<String>,
    pub length_ms: u32,
    /// Each name is a hash.
    pub names: Spelling,
}

impl Remains {
    /// Whether these can have been made here. An export may have been edited since.
    pub fn is_valid(&self) -> bool {
        let Spelling { artist, title, album, artists, album_artist, .. } = &self.names;
        let names = [artist, title].into_iter().chain(album).chain(album_artist);
        let texts: Vec<_> = names.chain(artists.iter().flatten()).chain(&self.senders).collect();
        let is_short = |text: &&String| text.len() <= 64 && !text.contains('\0');
        !self.senders.is_empty() && texts.len() <= 2000 && texts.iter().all(is_short)
    }
}

/// The ids of the plays that collapse with a tombstone, directly or through one another. A
/// tombstone is a track's key and a time.
pub fn deleted_again<'a>(
    plays: impl Iterator<Item = &'a Play>,
    tombstones: &[(i64, DateTime<Utc>)],
) -> Vec<Uuid> {
    let plays = plays.map(|play| (play.track.key(), play.seen_at, Some(play.id)));
    let mut rows: Vec<_> =
        tombstones.iter().map(|&(key, seen_at)| (key, seen_at, None)).chain(plays).collect();
    rows.sort_unstable();
    rows.chunk_by(|earlier, later| earlier.0 == later.0 && later.1 - earlier.1 < COLLAPSE_WINDOW)
        .filter(|listen| listen.iter().any(|(.., id)| id.is_none()))
        .flat_map(|listen| listen.iter().filter_map(|(.., id)| *id))
        .collect()
}
