//! A play in the words of teal.fm's lexicon, and that lexicon's limits, which no PDS checks.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};
use url::Url;
use uuid::Uuid;

use crate::model::{Play, Track};

pub const PLAY_COLLECTION: &str = "fm.teal.feed.play";
pub const STATUS_COLLECTION: &str = "fm.teal.actor.status";
/// The lexicon's former name, under which one field is spelt otherwise.
const ALPHA_COLLECTION: &str = "fm.teal.alpha.feed.play";
const MAX_NAME_BYTES: usize = 256;
const MAX_DISCRIMINANT_BYTES: usize = 128;

pub fn is_for_plays(collection: &str) -> bool {
    [PLAY_COLLECTION, ALPHA_COLLECTION].contains(&collection)
}

pub fn record(play: &Play, collection: &str) -> Value {
    let track = &play.track;
    let mut record = json!({
        "trackName": track.title,
        "artists": [{"artistName": track.artist}],
        "playedTime": play.seen_at.to_rfc3339_opts(SecondsFormat::Millis, true),
    });
    let page_field = if collection == ALPHA_COLLECTION { "originUrl" } else { "originUri" };
    for (field, value) in [
        ("releaseName", json!(track.album)),
        ("duration", json!(track.duration_ms.map(|ms| (i64::from(ms) + 500) / 1000))),
        ("isrc", json!(track.isrc)),
        (page_field, json!(track.web_page())),
    ] {
        if !value.is_null() {
            record[field] = value;
        }
    }
    record
}

/// The record of what is playing, unless the lexicon does not allow the track's names.
pub fn status(track: &Track, now: DateTime<Utc>, until: DateTime<Utc>) -> Option<Value> {
    let item =
        record(&Play { id: Uuid::nil(), track: track.clone(), seen_at: now }, PLAY_COLLECTION);
    check(&item).ok()?;
    let [time, expiry] = [now, until].map(|it| it.to_rfc3339_opts(SecondsFormat::Millis, true));
    Some(json!({"$type": STATUS_COLLECTION, "time": time, "expiry": expiry, "item": item}))
}

pub fn check(record: &Value) -> Result<()> {
    check_text(&record["trackName"], "title (trackName)", 1..=MAX_NAME_BYTES)?;
    record.as_object().into_iter().flatten().try_for_each(|(field, it)| check_optional(field, it))
}

/// A field that the lexicon does not name is allowed.
fn check_optional(field: &str, value: &Value) -> Result<()> {
    let (is_valid, kind) = match field {
        "releaseName" => return check_text(value, "album (releaseName)", 0..=MAX_NAME_BYTES),
        "submissionClientAgent" => return check_text(value, field, 0..=MAX_NAME_BYTES),
        "trackDiscriminant" | "releaseDiscriminant" => {
            return check_text(value, field, 0..=MAX_DISCRIMINANT_BYTES);
        }
        "artists" => {
            return value.as_array().context("artists must be a list")?.iter().try_for_each(|it| {
                check_text(&it["artistName"], "artist (artistName)", 1..=MAX_NAME_BYTES)
            });
        }
        "duration" => (value.is_i64(), "a whole number of seconds"),
        "playedTime" => (
            value.as_str().is_some_and(|time| DateTime::parse_from_rfc3339(time).is_ok()),
            "an RFC 3339 time",
        ),
        "isrc" | "trackMbId" | "recordingMbId" | "releaseMbId" => (value.is_string(), "text"),
        "originUri" | "musicServiceUri" => {
            (value.as_str().is_some_and(|uri| Url::parse(uri).is_ok()), "a URI")
        }
        _ => return Ok(()),
    };
    ensure!(is_valid, "{field} must be {kind}");
    Ok(())
}

fn check_text(value: &Value, field: &str, bytes: RangeInclusive<usize>) -> Result<()> {
    ensure!(
        value.as_str().is_some_and(|text| bytes.contains(&text.len())),
        "{field} must be text of {} to {} bytes for a PDS",
        bytes.start(),
        bytes.end()
    );
    Ok(())
}

/// Returns "Artist - Title" if the record is a play, whichever program wrote it.
pub fn summary(record: &Value) -> Option<String> {
    let title = record["trackName"].as_str()?;
    let artists = record["artists"].as_array().into_iter().flatten();
    let artists: Vec<_> = artists.filter_map(|artist| artist["artistName"].as_str()).collect();
    Some(if artists.is_empty() {
        title.into()
    } else {
        format!("{} - {title}", artists.join(", "))
    })
}
