//! Telling from a row's keys which export it is from, or what it lacks to be from one.

use anyhow::{Error, anyhow};

use super::{lastfm_official, scrobblers, youtube};
use crate::formats::advice::{NOT_RECOGNISED, NearMiss, some_of};
use crate::formats::parsed_file::ParsedFile;
use crate::formats::{Format, Reason, pano, spotify};
use crate::json::{Fields, entries};
use crate::model::Draft;

pub type ReadRow = fn(&Fields<'_>, &mut ParsedFile) -> Result<Draft, Reason>;

/// The keys that every row of a format has. `a.b` is the key `b` of the object under `a`.
const SHAPES: [(&[&str], Format, ReadRow); 10] = [
    (&["ms_played", "ts"], Format::SpotifyExtended, |row, file| spotify::extended(row, file)),
    (&["msPlayed", "endTime"], Format::SpotifyAccount, |row, file| spotify::account(row, file)),
    (&["header", "title", "time"], Format::YoutubeMusic, youtube::music),
    (&["track_metadata", "listened_at"], Format::ListenBrainzArray, scrobblers::listenbrainz),
    (&["listened_at", "track", "artists"], Format::Koito, scrobblers::koito),
    (&["time", "track"], Format::Maloja, scrobblers::maloja),
    (&["track", "artist", "date"], Format::LastfmStats, scrobblers::lastfmstats),
    (&["name", "artist", "date"], Format::LastfmJson, scrobblers::lastfm),
    (&["timeMs", "artist", "track"], Format::PanoLines, |row, file| pano::scrobble(row, file)),
    (&["timestamp.unixtimestamp", "track.name"], Format::LastfmOfficial, lastfm_official::scrobble),
];

/// A key that only one format has.
const MARKS: [(&str, Format); 11] = [
    ("ms_played", Format::SpotifyExtended),
    ("master_metadata_track_name", Format::SpotifyExtended),
    ("msPlayed", Format::SpotifyAccount),
    ("titleUrl", Format::YoutubeMusic),
    ("track_metadata", Format::ListenBrainzArray),
    ("track.aliases", Format::Koito),
    ("track.length", Format::Maloja),
    ("artist.#text", Format::LastfmJson),
    ("timeMs", Format::PanoLines),
    ("timeHuman", Format::PanoLines),
    ("uncorrectedTrack", Format::LastfmOfficial),
];

fn has(row: &Fields<'_>, key: &str) -> bool {
    match key.split_once('.') {
        Some((outer, inner)) => row.object(outer).raw(inner).is_some(),
        None => row.raw(key).is_some(),
    }
}

pub fn format_of(row: &Fields<'_>) -> Option<(Format, ReadRow)> {
    let found = SHAPES.iter().find(|(keys, ..)| keys.iter().all(|key| has(row, key)));
    found.map(|(_, format, read_row)| (*format, *read_row))
}

/// `None` unless the text is an object.
pub fn why_unrecognised(text: &str) -> Option<Error> {
    let row = Fields::parse(text)?;
    let marked = MARKS.iter().find(|(key, _)| has(&row, key));
    Some(match marked.and_then(|(_, format)| SHAPES.iter().find(|shape| shape.1 == *format)) {
        Some((keys, format, _)) => {
            let missing = keys.iter().filter(|key| !has(&row, key));
            NearMiss { format: *format, lack: format!("its rows lack {}", some_of(missing)) }.into()
        }
        None => {
            let keys = some_of(entries(text).map(|(key, _)| key));
            anyhow!("{NOT_RECOGNISED}: it is JSON whose rows have {keys}")
        }
    })
}
