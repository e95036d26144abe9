//! Last.fm's scrobbles, and its recent tracks, which exporters save as they come.

use serde_json::{Value, json};
use uuid::Uuid;

use super::scrobble::{Scrobble, track_number};
use crate::json::Fields;
use crate::model::{Details, Track, positive_ms};

/// The way in that a play records.
pub const SOURCE: &str = "lastfm";

const IMAGE_SIZES: [&str; 4] = ["small", "medium", "large", "extralarge"];

/// Last.fm gives the grey star of this name for a track that has no cover.
const PLACEHOLDER_IMAGE: &str = "2a96cbd8b46e442fc41c2b86b821562f";

/// Reads one scrobble or now-playing notice, given its parameters by name.
pub fn read_scrobble<'a>(parameter: impl Fn(&str) -> Option<&'a str>) -> Scrobble {
    let text = |name| parameter(name).map(str::to_owned);
    let seconds = parameter("duration").and_then(|text| text.trim().parse::<f64>().ok());
    let track = Track {
        album: text("album"),
        duration_ms: seconds.and_then(|seconds| positive_ms(seconds * 1000.0)),
        details: Details {
            album_artist: text("albumArtist"),
            track_number: parameter("trackNumber").and_then(track_number),
            recording_mbid: parameter("mbid").and_then(|mbid| Uuid::try_parse(mbid.trim()).ok()),
            ..Details::default()
        },
        ..Track::named(text("artist"), text("track"))
    };
    Scrobble { time: text("timestamp"), track }
}

/// Reads one track of a reply to `user.getRecentTracks`.
pub fn read_recent_track(row: &Fields<'_>) -> Scrobble {
    let (artist, album) = (row.object("artist"), row.object("album"));
    let name = |named: &Fields<'_>| named.scalar("#text").or_else(|| named.scalar("name"));
    let images = row.list("image").filter_map(|image| Fields::of(image)?.scalar("#text"));
    let track = Track {
        album: name(&album),
        // The sizes are listed from the smallest to the largest.
        artwork_url: images.last().filter(|url| !url.contains(PLACEHOLDER_IMAGE)),
        url: row.scalar("url"),
        details: Details {
            artist_mbids: artist.uuid_if_valid("mbid").map(|mbid| vec![mbid]),
            recording_mbid: row.uuid_if_valid("mbid"),
            release_mbid: album.uuid_if_valid("mbid"),
            ..Details::default()
        },
        ..Track::named(name(&artist), row.scalar("name"))
    };
    Scrobble { time: row.object("date").scalar("uts"), track }
}

/// One track of a reply to `user.getRecentTracks`, without its date. `url` is the link to show.
pub fn recent_track(track: &Track, url: &str, is_extended: bool) -> Value {
    let text = |mbid: Option<Uuid>| mbid.map(String::from).unwrap_or_default();
    let details = &track.details;
    let artist_mbid = text(details.artist_mbids.iter().flatten().next().copied());
    let album = track.album.as_deref().unwrap_or_default();
    let mut described = json!({
        "name": track.title,
        "mbid": text(details.recording_mbid),
        "url": url,
        "streamable": "0",
        "artist": {"mbid": artist_mbid, "#text": track.artist},
        "album": {"mbid": text(details.release_mbid), "#text": album},
        "image": no_images(),
    });
    if is_extended {
        described["artist"] =
            json!({"name": track.artist, "mbid": artist_mbid, "url": "", "image": no_images()});
    }
    described
}

/// One track of a reply to `user.getLovedTracks`, without its date.
pub fn loved_track(track: &Track) -> Value {
    json!({
        "name": track.title,
        "mbid": track.details.recording_mbid.map(String::from).unwrap_or_default(),
        "url": "",
        "streamable": {"fulltrack": "0", "#text": "0"},
        "artist": {"name": track.artist, "mbid": "", "url": ""},
        "image": no_images(),
    })
}

/// Clients index into this list, so every size is there.
pub fn no_images() -> Value {
    IMAGE_SIZES.into_iter().map(|size| json!({"size": size, "#text": ""})).collect()
}
