//! Songs as an iOS Shortcut sends them: typed on a phone, with every value as text.

use chrono::DateTime;
use serde_json::{Deserializer, Map, Value};

use super::scrobble::{MAX_SCROBBLES, Scrobble};
use crate::model::{Details, Track, positive_ms};

/// The way in that a play records.
pub const SOURCE: &str = "shortcut";

/// A library's own recordings often have no artist, and are played all the same.
const NO_ARTIST: &str = "Unknown Artist";

/// A list may come as text inside a list, and no deeper.
const MAX_DEPTH: usize = 4;

/// A shorter text, such as a year or `20260305`, would be taken for a Unix time in 1970.
const SHORTEST_TIME: usize = 10;

/// Each field's names, without case, spaces or underscores. The Shortcuts app's own are among them.
const TITLE: &[&str] = &["title", "name", "song", "track", "trackname"];
const TIME: &[&str] = &["playedat", "lastplayeddate", "lastplayed", "seenat", "listenedat", "date"];
const LISTS: &[&str] = &["plays", "songs"];

/// Each song, with its JSON. Shortcuts writes a list of dictionaries as an array, as an array in an
/// array, or as text with one on each line, depending on the field that it is put in.
pub fn read(body: &str) -> Result<Vec<(Scrobble, String)>, String> {
    let mut songs = Vec::new();
    collect_text(body, 0, &mut songs)?;
    Ok(songs)
}

fn collect_text(
    text: &str,
    depth: usize,
    songs: &mut Vec<(Scrobble, String)>,
) -> Result<(), String> {
    Deserializer::from_str(text).into_iter().try_for_each(|value| {
        let value = value.map_err(|_| "the request body must be JSON".to_owned())?;
        collect(&value, depth, songs)
    })
}

fn collect(value: &Value, depth: usize, songs: &mut Vec<(Scrobble, String)>) -> Result<(), String> {
    match value {
        _ if depth > MAX_DEPTH => Err("the songs are nested too deeply".to_owned()),
        _ if songs.len() == MAX_SCROBBLES => {
            Err(format!("the limit is {MAX_SCROBBLES} songs a request"))
        }
        Value::Array(items) => items.iter().try_for_each(|item| collect(item, depth + 1, songs)),
        Value::Null => Ok(()),
        Value::String(text) if text.is_empty() || text.trim_start().starts_with(['{', '[']) => {
            collect_text(text, depth + 1, songs)
        }
        // Anything else is one song, and a bad one if it is no dictionary.
        _ => {
            let nothing = Map::new();
            let fields = value.as_object().unwrap_or(&nothing);
            if let Some(list) = named(fields, LISTS).next() {
                return collect(list, depth + 1, songs);
            }
            songs.push((read_song(fields), value.to_string()));
            Ok(())
        }
    }
}

/// An iPhone's keyboard capitalises what is typed, and leaves a space after a suggested word.
fn named<'a>(fields: &'a Map<String, Value>, names: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    let plain = |key: &str| key.to_lowercase().replace([' ', '_', '-'], "");
    names.iter().filter_map(move |name| Some(fields.iter().find(|(key, _)| plain(key) == *name)?.1))
}

fn read_song(fields: &Map<String, Value>) -> Scrobble {
    let text = |names: &[&str]| {
        named(fields, names).find_map(|value| match value {
            Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    };
    let artist = text(&["artist", "albumartist"]).unwrap_or_else(|| NO_ARTIST.to_owned());
    let track = Track {
        album: text(&["album"]),
        duration_ms: text(&["duration"]).and_then(|text| positive_ms(seconds(&text)? * 1000.0)),
        details: Details { album_artist: text(&["albumartist"]), ..Details::default() },
        ..Track::named(Some(artist), text(TITLE))
    };
    let time = text(TIME)
        .filter(|text| text.len() >= SHORTEST_TIME)
        .map(|text| DateTime::parse_from_rfc2822(&text).map_or(text, |time| time.to_rfc3339()));
    Scrobble { time, track }
}

/// A length such as `205.4`, `205,4`, `3:25` or `1:03:25`.
fn seconds(text: &str) -> Option<f64> {
    let part =
        |sum: f64, part: &str| Some(sum * 60.0 + part.replace(',', ".").parse::<f64>().ok()?);
    text.split(':').try_fold(0.0, part)
}
