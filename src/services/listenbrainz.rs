//! The conventions of scrobbling services, which their APIs and their exports share.

use chrono::{DateTime, Utc};
use serde_json::{Map, Value, json};

use crate::model::Track;

/// As seconds this is the year 5138; as milliseconds, 1973.
const FIRST_MILLISECOND_TIME: f64 = 1e11;

/// A Unix time in seconds or milliseconds, rounded down to the second.
pub fn unix_time(number: f64) -> Option<DateTime<Utc>> {
    let seconds = if number >= FIRST_MILLISECOND_TIME { number / 1000.0 } else { number };
    DateTime::from_timestamp(seconds.floor() as i64, 0)
}

impl Track {
    /// As ListenBrainz's `track_metadata`.
    pub fn listenbrainz_metadata(&self) -> Value {
        let extra = [
            ("duration_ms", json!(self.duration_ms)),
            ("origin_url", json!(self.url)),
            ("isrc", json!(self.isrc)),
        ];
        without_nulls([
            ("artist_name", json!(self.artist)),
            ("track_name", json!(self.title)),
            ("release_name", json!(self.album)),
            ("additional_info", without_nulls(extra)),
        ])
    }
}

/// ListenBrainz leaves out what it does not know, and typed clients count on that.
fn without_nulls<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let known = fields.into_iter().filter(|(_, value)| !value.is_null());
    known.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}
