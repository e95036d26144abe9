//! The part of a track that decides what it counts towards.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::play::Track;

/// A track's names, exactly as some plays spell them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spelling {
    pub artist: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub album: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artists: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub album_artist: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_mbid: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_group_mbid: Option<Uuid>,
}

impl From<Track> for Spelling {
    fn from(Track { artist, title, album, details, .. }: Track) -> Self {
        Self {
            artist,
            title,
            album,
            artists: details.artists,
            album_artist: details.album_artist,
            release_mbid: details.release_mbid,
            release_group_mbid: details.release_group_mbid,
        }
    }
}

impl Track {
    pub fn spelt(mut self, spelling: Spelling) -> Self {
        (self.artist, self.title, self.album) = (spelling.artist, spelling.title, spelling.album);
        self.details.artists = spelling.artists;
        self.details.album_artist = spelling.album_artist;
        self.details.release_mbid = spelling.release_mbid;
        self.details.release_group_mbid = spelling.release_group_mbid;
        self
    }

    /// Takes what it lacks, apart from its spelling, from another report of the same listening.
    pub fn filled_from(mut self, other: Self) -> Self {
        self.track_id = self.track_id.or(other.track_id);
        self.duration_ms = self.duration_ms.or(other.duration_ms);
        self.artwork_url = self.artwork_url.or(other.artwork_url);
        self.url = self.url.or(other.url);
        self.isrc = self.isrc.or(other.isrc);
        self.details.track_number = self.details.track_number.or(other.details.track_number);
        self.details.artist_mbids = self.details.artist_mbids.or(other.details.artist_mbids);
        self.details.recording_mbid = self.details.recording_mbid.or(other.details.recording_mbid);
        self
    }
}
