//! ListenBrainz's listens, which have the same shape in its API and in its exports.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use super::scrobble::{Scrobble, track_number};
use crate::json::{Fields, known_fields};
use crate::model::{Details, Track, positive_ms};

/// The way in that a play records.
pub const SOURCE: &str = "listenbrainz";

/// Supysonic sends seconds as `duration_ms`. From this up it is taken at its word, in case a later
/// version mends that.
const MAX_SUPYSONIC_SECONDS: i32 = 20_000;

/// A listen keeps its id in this field of `additional_info` from one spinslip to the next. So it is
/// a duplicate wherever it has been, whatever a correction has made of its names on the way.
const ID_FIELD: &str = "spinslip_id";

/// The body of a request to `submit-listens`.
pub struct Submission<'a> {
    pub is_playing_now: bool,
    /// A list of listens, or a lone one.
    pub payload: &'a RawValue,
}

impl<'a> Submission<'a> {
    /// `None` if the body has no payload.
    pub fn read(body: &Fields<'a>) -> Option<Self> {
        let is_playing_now = body.scalar("listen_type").is_some_and(|kind| kind == "playing_now");
        Some(Self { is_playing_now, payload: body.raw("payload")? })
    }
}

/// The names are those that were submitted. ListenBrainz's own match, `mbid_mapping`, only fills in
/// the ids that were not.
pub fn read_listen(listen: &Fields<'_>) -> Scrobble {
    read_listen_with_id(listen).0
}

/// Also gives its id, if another spinslip has relayed it.
pub fn read_listen_with_id(listen: &Fields<'_>) -> (Scrobble, Option<Uuid>) {
    let metadata = listen.object("track_metadata");
    let (extra, mapping) = (metadata.object("additional_info"), metadata.object("mbid_mapping"));
    let mbid = |name| extra.uuid_if_valid(name).or_else(|| mapping.uuid_if_valid(name));
    let artist_mbids = |fields: &Fields<'_>| fields.uuids("artist_mbids", Details::MAX_ARTISTS);
    let album_artists = || extra.texts("release_artist_names", Details::MAX_ARTISTS);
    let details = Details {
        album_artist: (extra.scalar("release_artist_name"))
            .or_else(|| Some(album_artists()?.join(", ")))
            .or_else(|| extra.scalar("albumartist")),
        artists: extra.texts("artist_names", Details::MAX_ARTISTS),
        track_number: (extra.scalar("tracknumber"))
            .or_else(|| extra.scalar("track_number"))
            .and_then(|number| track_number(&number)),
        artist_mbids: artist_mbids(&extra).or_else(|| artist_mbids(&mapping)),
        recording_mbid: mbid("recording_mbid"),
        release_mbid: mbid("release_mbid"),
        release_group_mbid: mbid("release_group_mbid"),
    };
    let length = |name, unit_ms| positive_ms(extra.scalar_number(name)? * unit_ms);
    let is_supysonic = extra.scalar("media_player").is_some_and(|player| player == "Supysonic");
    let duration_ms = match length("duration_ms", 1.0) {
        Some(seconds) if is_supysonic && seconds < MAX_SUPYSONIC_SECONDS => Some(seconds * 1000),
        duration_ms => duration_ms.or_else(|| length("duration", 1000.0)),
    };
    let track = Track {
        album: metadata.scalar("release_name"),
        duration_ms,
        url: extra.scalar("origin_url"),
        isrc: extra.scalar("isrc"),
        details,
        ..Track::named(metadata.scalar("artist_name"), metadata.scalar("track_name"))
    };
    (Scrobble { time: listen.scalar("listened_at"), track }, extra.uuid_if_valid(ID_FIELD))
}

pub fn with_relayed_id(mut track_metadata: Value, id: Uuid) -> Value {
    track_metadata["additional_info"][ID_FIELD] = json!(id);
    track_metadata
}

/// ListenBrainz leaves out what it does not know, and typed clients count on that.
pub fn track_metadata(track: &Track) -> Value {
    let details = &track.details;
    let extra = json!({
        "duration_ms": track.duration_ms,
        "origin_url": track.url,
        "isrc": track.isrc,
        "release_artist_name": details.album_artist,
        "artist_names": details.artists,
        "tracknumber": details.track_number.map(|number| number.to_string()),
        "artist_mbids": details.artist_mbids,
        "recording_mbid": details.recording_mbid,
        "release_mbid": details.release_mbid,
        "release_group_mbid": details.release_group_mbid,
    });
    let metadata = json!({
        "artist_name": track.artist,
        "track_name": track.title,
        "release_name": track.album,
        "additional_info": known_fields(&extra),
    });
    known_fields(&metadata).into()
}
