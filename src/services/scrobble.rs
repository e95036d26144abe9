//! What ListenBrainz and Last.fm have in common.

use chrono::{DateTime, SubsecRound, Utc};
use uuid::Uuid;

use crate::model::{Checked, Draft, Fault, Play, Track};

/// The most in one request. It is ten times what either service allows.
pub const MAX_SCROBBLES: usize = 10_000;

/// As seconds this is the year 5138; as milliseconds, 1973.
const FIRST_MILLISECOND_TIME: f64 = 1e11;

/// A play as either service describes it. Nothing in it has been checked.
pub struct Scrobble {
    /// The time is kept as it was written, since a saved file may spell it in more ways than a player.
    pub time: Option<String>,
    pub track: Track,
}

impl Scrobble {
    /// Milliseconds are a common slip, and ISO 8601 is all that an iOS Shortcut can write.
    pub fn seen_at(&self) -> Option<DateTime<Utc>> {
        let text = self.time.as_deref()?.trim();
        match text.parse().ok().filter(|number: &f64| number.is_finite()) {
            Some(number) => unix_time(number),
            None => Some(text.parse::<DateTime<Utc>>().ok()?.trunc_subsecs(0)),
        }
    }

    pub fn check(&self) -> Result<Checked<Play>, Fault> {
        let not_a_time = || Fault::new("seen_at", "must be a Unix time in seconds");
        Draft::new(self.seen_at().ok_or_else(not_a_time)?, self.track.clone()).check()
    }

    pub fn check_with_id(&self, id: Option<Uuid>) -> Result<Checked<Play>, Fault> {
        self.check().map(|play| id.into_iter().fold(play, Checked::with_id))
    }
}

/// A Unix time in seconds or milliseconds, rounded down to the second.
pub fn unix_time(number: f64) -> Option<DateTime<Utc>> {
    let seconds = if number >= FIRST_MILLISECOND_TIME { number / 1000.0 } else { number };
    DateTime::from_timestamp(seconds.floor() as i64, 0)
}

/// A track number as tags spell it: `3`, `03` or `3/12`, or as a spreadsheet does: `3.0`.
pub fn track_number(text: &str) -> Option<i32> {
    let number: f64 = text.split('/').next()?.trim().replace(',', ".").parse().ok()?;
    i32::try_from(number as i64).ok().filter(|_| number.fract() == 0.0)
}
