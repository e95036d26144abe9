//! A play as counting sees it, and when two of them can be the same listening.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use uuid::Uuid;

use super::names::Names;
use crate::model::{Play, Provenance, Remains};

/// No two plays that are further apart are one listen. A longer length is in the wrong unit.
pub const MAX_REACH: TimeDelta = TimeDelta::hours(2);

const MIN_REACH: TimeDelta = TimeDelta::minutes(1);

#[derive(Debug, Clone)]
pub struct Report {
    pub id: Uuid,
    pub seen_at: DateTime<Utc>,
    /// Plays collapse by this.
    pub track_key: i64,
    /// Everybody who delivered it, by id.
    pub senders: Vec<String>,
    /// The longer of the track's length and the time listened, or 0.
    pub length_ms: u32,
    pub is_deleted: bool,
    pub names: Arc<Names>,
}

impl Report {
    pub fn of(play: &Play, provenance: &Provenance) -> Self {
        let first = provenance.first_sender().to_owned();
        Self {
            id: play.id,
            seen_at: play.seen_at,
            track_key: play.track.key(),
            senders: [&[first][..], &provenance.other_senders].concat(),
            length_ms: Self::length_of([play.track.duration_ms, provenance.played_ms]),
            is_deleted: false,
            names: Arc::new(Names::of(&play.track)),
        }
    }

    pub fn length_of(lengths_ms: [Option<i32>; 2]) -> u32 {
        let is_plausible = |ms: &i32| i64::from(*ms) < MAX_REACH.num_milliseconds();
        lengths_ms.into_iter().flatten().filter(is_plausible).fold(0, i32::max).unsigned_abs()
    }

    pub fn position(&self) -> (DateTime<Utc>, Uuid) {
        (self.seen_at, self.id)
    }

    /// What its tombstone keeps.
    pub fn remains(&self) -> Remains {
        Remains {
            senders: self.senders.clone(),
            length_ms: self.length_ms,
            names: self.names.hashed(),
        }
    }

    /// How far apart two plays of one title are, if they can be one listen.
    pub(super) fn distance(&self, other: &Self) -> Option<TimeDelta> {
        let distance = (self.seen_at - other.seen_at).abs();
        let is_same_second = self.seen_at.timestamp() == other.seen_at.timestamp();
        let can_join = distance <= self.reach().max(other.reach())
            && !self.shares_a_sender(other)
            && (is_same_second || self.names.shares_an_artist(&other.names));
        can_join.then_some(distance)
    }

    pub(super) fn shares_a_sender(&self, other: &Self) -> bool {
        self.senders.iter().any(|sender| other.senders.contains(sender))
    }

    /// How far each sender's time may be from the start of the play, in seconds.
    pub(super) fn precisions(&self) -> impl Iterator<Item = u32> {
        self.senders.iter().map(|sender| precision_seconds(sender))
    }

    /// One sender stamps the start and another the end, and some only the minute or the hour.
    fn reach(&self) -> TimeDelta {
        let precision = TimeDelta::seconds(self.precisions().max().unwrap_or(0).into());
        TimeDelta::milliseconds(self.length_ms.into()).max(precision).max(MIN_REACH)
    }
}

/// An import's source is its sender's id. Every token is taken to be precise.
fn precision_seconds(sender: &str) -> u32 {
    match sender {
        "apple_daily_tracks" => 3600,
        "spotify_account" | "lastfm_csv_headerless" | "tidal" | "csv" => 60,
        _ => 1,
    }
}
