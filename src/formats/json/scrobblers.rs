//! The JSON of scrobbling services. Their rows were accepted as plays once, so none is too short.

use serde_json::value::RawValue;

use super::{is_true, list, number, object};
use crate::formats::Reason;
use crate::formats::parsed::Draft;
use crate::formats::times::TimeReader;
use crate::json::Fields;

pub fn lastfm(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    row.raw("date").ok_or(Reason::NowPlaying)?;
    let name = |key| object(row, key).scalar("#text").or_else(|| object(row, key).scalar("name"));
    Ok(Draft {
        started_at: clock.utc(object(row, "date").scalar("uts").as_deref())?,
        artist: name("artist"),
        title: row.scalar("name"),
        album: name("album"),
        url: row.scalar("url"),
        ..Draft::default()
    })
}

pub fn lastfmstats(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    Ok(Draft {
        started_at: clock.utc(row.scalar("date").as_deref())?,
        artist: row.scalar("artist"),
        title: row.scalar("track"),
        album: row.scalar("album"),
        ..Draft::default()
    })
}

/// The names are those that were submitted, not those that ListenBrainz matched them to.
pub fn listenbrainz(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let metadata = object(row, "track_metadata");
    let extra = object(&metadata, "additional_info");
    Ok(Draft {
        started_at: clock.utc(row.scalar("listened_at").as_deref())?,
        artist: metadata.scalar("artist_name"),
        title: metadata.scalar("track_name"),
        album: metadata.scalar("release_name"),
        duration_ms: number(&extra, "duration_ms").or_else(|| milliseconds(&extra, "duration")),
        url: extra.scalar("origin_url"),
        ..Draft::default()
    })
}

pub fn maloja(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let track = object(row, "track");
    let artists = list(&track, "artists")
        .into_iter()
        .filter_map(|name| serde_json::from_str(name.get()).ok());
    Ok(Draft {
        started_at: clock.utc(row.scalar("time").as_deref())?,
        artist: Some(artists.collect::<Vec<String>>().join(", ")),
        title: track.scalar("title"),
        album: object(&track, "album").scalar("albumtitle"),
        duration_ms: milliseconds(&track, "length"),
        played_ms: milliseconds(row, "duration"),
        url: None,
    })
}

pub fn koito(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let track = object(row, "track");
    let artists: Vec<_> = primary_first(list(row, "artists")).iter().filter_map(alias).collect();
    Ok(Draft {
        started_at: clock.utc(row.scalar("listened_at").as_deref())?,
        artist: Some(artists.join(", ")),
        title: alias(&track),
        album: alias(&object(row, "album")),
        duration_ms: milliseconds(&track, "duration"),
        ..Draft::default()
    })
}

/// Koito has no names, only lists of aliases.
fn alias(named: &Fields<'_>) -> Option<String> {
    primary_first(list(named, "aliases")).iter().find_map(|alias| alias.scalar("alias"))
}

fn primary_first(items: Vec<&RawValue>) -> Vec<Fields<'_>> {
    let mut items: Vec<_> = items.into_iter().filter_map(Fields::of).collect();
    items.sort_by_key(|item| !is_true(item, "is_primary"));
    items
}

fn milliseconds(row: &Fields<'_>, seconds_key: &'static str) -> Option<f64> {
    number(row, seconds_key).map(|seconds| seconds * 1000.0)
}
