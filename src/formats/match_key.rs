//! What it takes to tell whether two sources mean the same play, in 40 bytes.

use std::hash::{DefaultHasher, Hash, Hasher};

use uuid::Uuid;

use super::Format;
use crate::model::{Play, Provenance, fold};

/// A longer length is in the wrong unit, and must not match plays days apart.
const MAX_LENGTH_SECONDS: u32 = 6 * 60 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MatchKey {
    /// Equal for the same artist and title. It is never stored.
    pub track: u64,
    pub second: i64,
    pub id: Uuid,
    /// How far off another source's time for this play may be: one stamps the start and another
    /// the end, and some only the minute or the hour.
    pub reach_seconds: u32,
}

impl MatchKey {
    pub const MAX_REACH_SECONDS: u32 = MAX_LENGTH_SECONDS;

    pub fn new(play: &Play, provenance: &Provenance) -> Self {
        let mut hasher = DefaultHasher::new();
        for name in [&play.track.artist, &play.track.title] {
            // One of Last.fm's exporters deletes these two characters from every name.
            fold(name).replace([',', '"'], "").trim().hash(&mut hasher);
        }
        let length_ms =
            play.track.duration_ms.max(provenance.played_ms).unwrap_or(0).max(0).unsigned_abs();
        Self {
            track: hasher.finish(),
            second: play.seen_at.timestamp(),
            id: play.id,
            reach_seconds: length_ms
                .div_ceil(1000)
                .min(MAX_LENGTH_SECONDS)
                .max(Format::precision_seconds(&provenance.source)),
        }
    }

    /// How far apart two plays of one track are, if they can be the same play.
    pub fn distance(&self, other: &Self) -> Option<u64> {
        let seconds = self.second.abs_diff(other.second);
        (seconds <= self.reach_seconds.max(other.reach_seconds).into()).then_some(seconds)
    }
}
