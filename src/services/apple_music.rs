//! Apple Music's list of recently played tracks.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::model::{Details, Track};

/// Apple lists 30 items, but a feed file may hold more.
const MAX_LIST_ITEMS: usize = 1000;

/// An item's track is not validated yet, because a bad one must still hold its place in the list.
pub struct ListItem {
    pub id: String,
    pub track: Track,
}

/// Reads a reply of Apple's `/v1/me/recent/played/tracks`, in which every attribute is optional.
pub fn parse_list(json: &str) -> Result<Vec<ListItem>> {
    let reply: Value = serde_json::from_str(json).context("the list is not valid JSON")?;
    let items = reply["data"].as_array().context("the list has no \"data\" array")?;
    ensure!(items.len() <= MAX_LIST_ITEMS, "the list has over {MAX_LIST_ITEMS} items");
    let list: Vec<_> = items.iter().filter_map(list_item).collect();
    ensure!(items.is_empty() || !list.is_empty(), "the list names no track");
    Ok(list)
}

/// Returns `None` for an item that is not a track, or has neither an id nor a title.
fn list_item(item: &Value) -> Option<ListItem> {
    let is_track = |kind: &str| kind.ends_with("songs") || kind.ends_with("music-videos");
    if !item["type"].as_str().is_none_or(is_track) {
        return None;
    }
    let attributes = &item["attributes"];
    // A song may be listed from the library in one reply and from the catalogue in the next.
    let track_id = text(&attributes["playParams"]["catalogId"]).or_else(|| text(&item["id"]));
    let duration_ms = attributes["durationInMillis"].as_f64();
    let track_number = attributes["trackNumber"].as_i64().and_then(|it| i32::try_from(it).ok());
    let track = Track {
        title: text(&attributes["name"]).unwrap_or_default(),
        artist: text(&attributes["artistName"]).unwrap_or_default(),
        album: text(&attributes["albumName"]),
        track_id: track_id.clone(),
        duration_ms: duration_ms.and_then(|it| i32::try_from(it.round() as i64).ok()),
        artwork_url: text(&attributes["artwork"]["url"]),
        url: text(&attributes["url"]),
        isrc: text(&attributes["isrc"]),
        details: Details { track_number, ..Details::default() },
    };
    let by_name = || (!track.title.is_empty()).then(|| format!("{}/{}", track.artist, track.title));
    Some(ListItem { id: track_id.or_else(by_name)?, track })
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
