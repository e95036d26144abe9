//! The optional facts about a track that counting needs. A bad one is left out, and never refuses
//! its play.
//!
//! They are stored and exported as one JSON object, so a new one needs no migration. Its name is
//! then in people's databases, and must never change.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::text::{MAX_TEXT_CHARS, storable, tidy_optional};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Details {
    pub album_artist: Option<String>,
    /// Each artist credited: up to 100 names, with up to 4,096 characters in all.
    pub artists: Option<Vec<String>>,
    /// From 1.
    pub track_number: Option<i32>,
    /// Up to 100.
    pub artist_mbids: Option<Vec<Uuid>>,
    pub recording_mbid: Option<Uuid>,
    pub release_mbid: Option<Uuid>,
    pub release_group_mbid: Option<Uuid>,
}

impl Details {
    pub const MAX_ARTISTS: usize = 100;

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Where the Cover Art Archive has the front of the release.
    pub fn cover_url(&self) -> Option<String> {
        let release = self.release_mbid.map(|mbid| ("release", mbid));
        let (kind, mbid) = release.or(self.release_group_mbid.map(|id| ("release-group", id)))?;
        Some(format!("https://coverartarchive.org/{kind}/{mbid}/front-250"))
    }

    pub(super) fn can_credit(names: &[String]) -> bool {
        let characters = names.iter().flat_map(|name| name.chars()).count();
        (1..=Self::MAX_ARTISTS).contains(&names.len()) && characters as u64 <= MAX_TEXT_CHARS
    }

    pub(super) fn tidied(self) -> Self {
        let artists = self.artists.map(|names| {
            names.into_iter().filter_map(|name| tidy_optional(Some(name))).collect::<Vec<_>>()
        });
        Self {
            album_artist: storable(self.album_artist),
            artists: artists.filter(|names| Self::can_credit(names)),
            track_number: self.track_number.filter(|number| *number > 0),
            artist_mbids: self
                .artist_mbids
                .filter(|mbids| (1..=Self::MAX_ARTISTS).contains(&mbids.len())),
            ..self
        }
    }
}
