//! A library's own play count for one song.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use validator::Validate;

use super::check::{Item, not_empty, storable_year, to_microseconds};
use super::text::{MAX_TEXT_CHARS, tidy, tidy_optional};

/// An absolute total, which replaces the one stored under the same `track_id`.
#[derive(Debug, Clone, PartialEq, Serialize, Validate, ToSchema)]
pub struct SongStat {
    #[validate(custom(function = not_empty), length(max = MAX_TEXT_CHARS))]
    #[schema(min_length = 1)]
    pub track_id: String,
    #[validate(custom(function = not_empty), length(max = MAX_TEXT_CHARS))]
    #[schema(min_length = 1)]
    pub title: String,
    #[validate(custom(function = not_empty), length(max = MAX_TEXT_CHARS))]
    #[schema(min_length = 1)]
    pub artist: String,
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub album: Option<String>,
    #[validate(range(min = 0, max = 2_147_483_647))]
    #[schema(minimum = 0, maximum = 2_147_483_647)]
    pub play_count: i64,
    #[validate(custom(function = storable_year))]
    pub last_played_at: Option<DateTime<Utc>>,
}

impl Item for SongStat {
    fn tidied(self) -> Self {
        Self {
            track_id: tidy(self.track_id),
            title: tidy(self.title),
            artist: tidy(self.artist),
            album: tidy_optional(self.album),
            play_count: self.play_count,
            last_played_at: self.last_played_at.map(to_microseconds),
        }
    }
}
