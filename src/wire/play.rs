//! A play as JSON. Requests, the client's spool and the export all use this form.

use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use super::item::WireItem;
use crate::json::{Fields, all_fields, known_fields};
use crate::model::{Details, Fault, Play, Track, positive_ms};

/// One listen to one track. Each text is trimmed, and may then be up to 4,096 characters.
#[derive(Serialize, ToSchema)]
#[schema(as = Play)]
pub struct PlayJson {
    /// Chosen by the client, and the same on every resend.
    id: Uuid,
    #[schema(min_length = 1)]
    title: String,
    #[schema(min_length = 1)]
    artist: String,
    album: Option<String>,
    /// The player's own id for the track.
    track_id: Option<String>,
    /// Rounded; ignored outside 0 to 2147483647.
    duration_ms: Option<i32>,
    artwork_url: Option<String>,
    url: Option<String>,
    isrc: Option<String>,
    /// Within the years 1970 to 9999; kept to the microsecond.
    seen_at: DateTime<Utc>,
    #[serde(flatten)]
    #[schema(value_type = Details)]
    details: Map<String, Value>,
}

/// A stored play, with null for each detail that is not known.
#[derive(Serialize, ToSchema)]
#[schema(as = StoredPlay)]
pub struct ReceivedPlayJson {
    #[serde(flatten)]
    play: PlayJson,
    /// Null for a play that was stored before this was recorded.
    received_at: Option<DateTime<Utc>>,
    /// The label of the token that sent it, or the source of its import. Null for older plays.
    sender: Option<String>,
}

impl PlayJson {
    fn new(Play { id, track, seen_at }: Play, details: Map<String, Value>) -> Self {
        let Track { title, artist, album, track_id, duration_ms, artwork_url, url, isrc, .. } =
            track;
        Self {
            id,
            title,
            artist,
            album,
            track_id,
            duration_ms,
            artwork_url,
            url,
            isrc,
            seen_at,
            details,
        }
    }
}

impl ReceivedPlayJson {
    pub fn new(play: Play, received_at: Option<DateTime<Utc>>, sender: Option<String>) -> Self {
        let details = all_fields(&play.track.details);
        Self { play: PlayJson::new(play, details), received_at, sender }
    }
}

/// Unknown details are left out, since most plays have none.
impl Serialize for Play {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let details = &self.track.details;
        let details = if details.is_empty() { Map::new() } else { known_fields(details) };
        PlayJson::new(self.clone(), details).serialize(serializer)
    }
}

impl WireItem for Play {
    const LIST: &'static str = "plays";

    fn read(fields: &Fields<'_>) -> Result<Self, Fault> {
        Ok(Self {
            id: fields.required("id", Fields::uuid)?,
            track: Track {
                title: fields.required("title", Fields::text)?,
                artist: fields.required("artist", Fields::text)?,
                album: fields.text("album")?,
                track_id: fields.text("track_id")?,
                duration_ms: fields
                    .number("duration_ms")?
                    .and_then(|duration_ms| i32::try_from(duration_ms.round() as i64).ok()),
                artwork_url: fields.text("artwork_url")?,
                url: fields.text("url")?,
                isrc: fields.text("isrc")?,
                details: read_details(fields),
            },
            seen_at: fields.required("seen_at", Fields::time)?,
        })
    }
}

/// Reads what it can of a play that was refused, and leaves the rest out.
pub fn read_track_loosely(fields: &Fields<'_>) -> Track {
    Track {
        album: fields.scalar("album"),
        track_id: fields.scalar("track_id"),
        duration_ms: fields.scalar_number("duration_ms").and_then(positive_ms),
        artwork_url: fields.scalar("artwork_url"),
        url: fields.scalar("url"),
        isrc: fields.scalar("isrc"),
        details: read_details(fields),
        ..Track::named(fields.scalar("artist"), fields.scalar("title"))
    }
}

/// Clients may already send these names with another meaning, so a wrong type is no error.
fn read_details(fields: &Fields<'_>) -> Details {
    let track_number = fields.number("track_number").ok().flatten();
    Details {
        album_artist: fields.text("album_artist").ok().flatten(),
        artists: fields.texts("artists", Details::MAX_ARTISTS),
        track_number: track_number
            .filter(|number| number.fract() == 0.0)
            .and_then(|number| i32::try_from(number as i64).ok()),
        artist_mbids: fields.uuids("artist_mbids", Details::MAX_ARTISTS),
        recording_mbid: fields.uuid_if_valid("recording_mbid"),
        release_mbid: fields.uuid_if_valid("release_mbid"),
        release_group_mbid: fields.uuid_if_valid("release_group_mbid"),
    }
}
