//! The log that Pano Scrobbler keeps on a phone, as JSON Lines or as CSV.

use super::Reason;
use super::named_row::NamedRow;
use super::parsed_file::ParsedFile;
use crate::model::{Details, Draft, Track, positive_ms};

pub fn scrobble(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    if row.text_at("event").is_some_and(|event| !event.eq_ignore_ascii_case("scrobble")) {
        return Err(Reason::OtherEvent);
    }
    let track = Track {
        album: row.text_at("album"),
        duration_ms: row.number_at("durationMs").and_then(positive_ms),
        details: Details { album_artist: row.text_at("albumArtist"), ..Details::default() },
        ..Track::named(row.text_at("artist"), row.text_at("track"))
    };
    Ok(Draft::new(row.time_at("timeMs", parsed_file)?, track))
}
