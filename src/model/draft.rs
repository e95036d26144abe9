//! A play as another service or a file describes it: without an id, and with optional fields that
//! cannot be trusted.

use chrono::{DateTime, SubsecRound, Utc};
use uuid::Uuid;

use super::check::{Checked, Fault};
use super::play::{Play, Track, derived_id};
use super::text::storable;

pub struct Draft {
    pub started_at: DateTime<Utc>,
    pub track: Track,
    /// How long it was listened to, where the source says that.
    pub played_ms: Option<i32>,
}

impl Draft {
    pub fn new(started_at: DateTime<Utc>, track: Track) -> Self {
        Self { started_at, track, played_ms: None }
    }

    /// Only a bad name or time refuses a draft. The same listen gets the same id from every API
    /// and importer, so the time is cut to the second that all of them have.
    pub fn check(self) -> Result<Checked<Play>, Fault> {
        let seen_at = self.started_at.trunc_subsecs(0);
        let track = self.track.without_bad_options();
        let play = Checked::new(Play { id: Uuid::nil(), track, seen_at })?;
        let id = derived_id(seen_at, &play.track);
        Ok(play.with_id(id))
    }
}

impl Track {
    /// Leaves out each optional field that cannot be stored, and fills in the release's cover.
    pub fn without_bad_options(self) -> Self {
        let details = self.details.tidied();
        Self {
            album: storable(self.album),
            track_id: storable(self.track_id),
            artwork_url: storable(self.artwork_url).or_else(|| details.cover_url()),
            url: storable(self.url),
            isrc: storable(self.isrc),
            details,
            ..self
        }
    }
}

/// A length rounded to milliseconds. Services write zero or less for one that they do not know.
pub fn positive_ms(milliseconds: f64) -> Option<i32> {
    i32::try_from(milliseconds.round() as i64).ok().filter(|rounded| *rounded > 0)
}
