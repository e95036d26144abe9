//! Plays and stats in wire form.

use std::ops::Range;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

/// Play number `n`: always the same id and title, and later for a higher `n`.
pub fn play(n: usize) -> Value {
    play_at(n, &format!("Track {n}"), n as i64 * 60_000)
}

/// A play with id number `n`, `offset_ms` into 2024.
pub fn play_at(n: usize, title: &str, offset_ms: i64) -> Value {
    let start: DateTime<Utc> = "2024-01-01T00:00:00Z".parse().unwrap();
    let seen_at = start + TimeDelta::milliseconds(offset_ms);
    json!({
        "id": Uuid::from_u128(n as u128),
        "title": title,
        "artist": "The Harbour Lights",
        "seen_at": seen_at.to_rfc3339_opts(SecondsFormat::AutoSi, true),
    })
}

pub fn plays(numbers: Range<usize>) -> Vec<Value> {
    numbers.map(play).collect()
}

pub fn stat(n: usize) -> Value {
    json!({"track_id": format!("i.{n}"), "title": format!("Track {n}"), "artist": "The Harbour Lights", "play_count": n})
}

pub fn stats(numbers: Range<usize>) -> Vec<Value> {
    numbers.map(stat).collect()
}

/// The item with one field set.
pub fn with(mut item: Value, field: &str, value: impl Into<Value>) -> Value {
    item[field] = value.into();
    item
}

/// A ListenBrainz listen, `offset_seconds` into 2024.
pub fn listen(title: &str, offset_seconds: i64) -> Value {
    json!({
        "listened_at": 1_704_067_200 + offset_seconds,
        "track_metadata": {"artist_name": "The Harbour Lights", "track_name": title},
    })
}
