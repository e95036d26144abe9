//! A play in the words of teal.fm's lexicon, and that lexicon's limits, which no PDS checks.

use anyhow::{Result, ensure};
use chrono::SecondsFormat;
use serde_json::{Value, json};
use url::Url;

use super::Nsid;
use crate::wire::Play;

pub const PLAY_COLLECTION: &str = "fm.teal.feed.play";
/// The lexicon's former name, under which one field is spelt otherwise.
const ALPHA_COLLECTION: &str = "fm.teal.alpha.feed.play";
const MAX_NAME_BYTES: usize = 256;

pub fn is_for_plays(collection: &Nsid) -> bool {
    [PLAY_COLLECTION, ALPHA_COLLECTION].contains(&collection.as_str())
}

pub fn record(play: &Play, collection: &Nsid) -> Value {
    let track = &play.track;
    let mut record = json!({
        "trackName": track.title,
        "artists": [{"artistName": track.artist}],
        "playedTime": play.seen_at.to_rfc3339_opts(SecondsFormat::Millis, true),
    });
    // A record is public, and a `file:` address would show somebody's folders.
    let page = track.url.as_deref().and_then(|url| Url::parse(url).ok());
    let page = page.filter(|url| matches!(url.scheme(), "http" | "https"));
    let page_field = if collection.as_str() == ALPHA_COLLECTION { "originUrl" } else { "originUri" };
    for (field, value) in [
        ("releaseName", json!(track.album)),
        ("duration", json!(track.duration_ms.map(|ms| (i64::from(ms) + 500) / 1000))),
        ("isrc", json!(track.isrc)),
        (page_field, json!(page)),
    ] {
        if !value.is_null() {
            record[field] = value;
        }
    }
    record
}

pub fn check(record: &Value) -> Result<()> {
    check_name(&record["trackName"], "title (trackName)", 1)?;
    for artist in record["artists"].as_array().into_iter().flatten() {
        check_name(&artist["artistName"], "artist (artistName)", 1)?;
    }
    record.get("releaseName").map_or(Ok(()), |name| check_name(name, "album (releaseName)", 0))
}

fn check_name(name: &Value, field: &str, least_bytes: usize) -> Result<()> {
    ensure!(
        name.as_str().is_some_and(|name| (least_bytes..=MAX_NAME_BYTES).contains(&name.len())),
        "{field} must be text of {least_bytes} to {MAX_NAME_BYTES} bytes for a PDS"
    );
    Ok(())
}

/// "Artist - Title", if the record is a play, whichever program wrote it.
pub fn summary(record: &Value) -> Option<String> {
    let title = record["trackName"].as_str()?;
    let artists = record["artists"].as_array().into_iter().flatten();
    let artists: Vec<_> = artists.filter_map(|artist| artist["artistName"].as_str()).collect();
    Some(if artists.is_empty() { title.into() } else { format!("{} - {title}", artists.join(", ")) })
}
