//! Plays and stats in wire form, and reading such JSON whatever shape it turns out to have.

use std::sync::LazyLock;

use chrono::{DateTime, SecondsFormat, SubsecRound, TimeDelta, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

pub const ARTIST: &str = "spinslip conform";

/// The time is in 2001, so that a play left in somebody's account sorts below their real ones.
pub fn past_time(offset_seconds: usize) -> DateTime<Utc> {
    // Each run has its own times. A server keeps a deleted listen away even under a new id, so it
    // would count a play as a duplicate if an earlier run's had been deleted.
    static START: LazyLock<i64> =
        LazyLock::new(|| 1_000_000_000 + 60 * rand::random_range(0..150_000_i64));
    DateTime::UNIX_EPOCH + TimeDelta::seconds(*START + offset_seconds as i64)
}

pub fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub fn play_at(title: &str, time: DateTime<Utc>) -> Value {
    json!({"id": Uuid::new_v4(), "title": title, "artist": ARTIST, "seen_at": stamp(time)})
}

/// The plays are oldest first and a second apart, and each has its own title.
pub fn plays(count: usize) -> Vec<Value> {
    (0..count).map(|n| play_at(&format!("Track {n}"), past_time(n))).collect()
}

pub fn play() -> Value {
    play_at("Track", past_time(0))
}

pub fn stat() -> Value {
    json!({"track_id": Uuid::new_v4(), "title": "Track", "artist": ARTIST, "play_count": 41})
}

pub fn stats(count: usize) -> Vec<Value> {
    (0..count).map(|_| stat()).collect()
}

/// The item with these fields set.
pub fn with(mut item: Value, changes: &Value) -> Value {
    for (name, value) in fields(changes) {
        item[name] = value.clone();
    }
    item
}

pub fn without(item: &Value, field: &str) -> Value {
    let kept = fields(item).filter(|(name, _)| *name != field);
    kept.map(|(name, value)| (name, value.clone())).collect()
}

pub fn fields(item: &Value) -> impl Iterator<Item = (&String, &Value)> {
    item.as_object().into_iter().flatten()
}

/// Returns a field's text, or an empty string if it has none.
pub fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap_or_default()
}

pub fn time(item: &Value, field: &str) -> Option<DateTime<Utc>> {
    DateTime::parse_from_rfc3339(text(item, field)).ok().map(|time| time.to_utc())
}

/// Identifies a play without its id, because a client may assign or change the id.
pub fn fingerprint(play: &Value) -> String {
    let second = time(play, "seen_at").map(|time| stamp(time.trunc_subsecs(0)));
    let second = second.unwrap_or_else(|| play["seen_at"].to_string());
    format!("{} by {} at {second}", play["title"], play["artist"])
}

/// Returns a list's items, or an empty slice if there is no such list.
pub fn items<'a>(body: &'a Value, list: &str) -> &'a [Value] {
    body[list].as_array().map_or(&[], Vec::as_slice)
}

/// Normalises the id, because a UUID may come in either case and an admin id may be a number.
pub fn id_of(item: &Value) -> String {
    match item["id"].as_str() {
        Some(id) => Uuid::try_parse(id).map_or_else(|_| id.to_owned(), |id| id.to_string()),
        None => item["id"].to_string(),
    }
}
