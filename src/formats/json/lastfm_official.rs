//! The `scrobbles.json` that Last.fm itself once handed out.

use crate::formats::Reason;
use crate::formats::parsed_file::ParsedFile;
use crate::json::Fields;
use crate::model::{Details, Draft, Track};

/// The names are those that Last.fm corrected, as in its other exports.
pub fn scrobble(row: &Fields<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let (stamp, track, album) = (row.object("timestamp"), row.object("track"), row.object("album"));
    let time = stamp.scalar("unixtimestamp").or_else(|| stamp.scalar("iso"));
    let artist = track.object("artist");
    let track = Track {
        album: album.scalar("name"),
        details: Details {
            album_artist: album.object("artist").scalar("name"),
            artist_mbids: artist.uuid_if_valid("mbid").map(|mbid| vec![mbid]),
            recording_mbid: track.uuid_if_valid("mbid"),
            release_mbid: album.uuid_if_valid("mbid"),
            ..Details::default()
        },
        ..Track::named(artist.scalar("name"), track.scalar("name"))
    };
    Ok(Draft::new(parsed_file.clock.utc(time.as_deref())?, track))
}
