//! Plays and stats in wire form.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

pub const ARTIST: &str = "spinslip conform";

pub fn play_at(title: &str, at: DateTime<Utc>) -> Value {
    let seen_at = at.to_rfc3339_opts(SecondsFormat::Millis, true);
    json!({"id": Uuid::new_v4(), "title": title, "artist": ARTIST, "seen_at": seen_at})
}

/// Oldest first, each with its own title, and dated 2001 so that they sink below real plays.
pub fn plays(count: usize) -> Vec<Value> {
    let start = DateTime::UNIX_EPOCH + TimeDelta::seconds(1_000_000_000);
    let play = |n| play_at(&format!("Track {}", Uuid::new_v4()), start + TimeDelta::seconds(n));
    (0..count as i64).map(play).collect()
}

pub fn play() -> Value {
    plays(1).remove(0)
}

pub fn stat() -> Value {
    json!({"track_id": Uuid::new_v4(), "title": "Track", "artist": ARTIST, "play_count": 41})
}

pub fn with(mut item: Value, field: &str, value: impl Into<Value>) -> Value {
    item[field] = value.into();
    item
}

/// A field's text, or nothing.
pub fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap_or_default()
}

/// A list's items, or none.
pub fn items<'a>(body: &'a Value, list: &str) -> &'a [Value] {
    body[list].as_array().map_or(&[], Vec::as_slice)
}
