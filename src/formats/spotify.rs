//! Spotify's histories: raw logs, with skips and podcasts among the plays. Their addresses, devices
//! and places are never read.

use chrono::{DateTime, TimeDelta, Utc};

use super::named_row::{NamedRow, flag, is_placeholder};
use super::parsed_file::ParsedFile;
use super::times::FIRST_REAL_SECOND;
use super::{MIN_PLAYED_MS, Reason};
use crate::model::{Draft, Track, positive_ms};

pub fn extended(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let spoken = ["episode_name", "spotify_episode_uri", "audiobook_title", "audiobook_uri"];
    let has_value = |key| row.text_at(key).is_some_and(|text| !is_placeholder(&text));
    if spoken.into_iter().any(has_value) {
        return Err(Reason::NotMusic);
    }
    // Whatever a song has for an episode's name is how its table spells a missing value.
    let missing = row.text_at("episode_name");
    let names = row
        .text_at("master_metadata_album_artist_name")
        .zip(row.text_at("master_metadata_track_name"))
        .filter(|(artist, title)| !is_placeholder(artist) || artist != title);
    let mut draft = ended(names, row.number_at("ms_played"), row.time_at("ts", parsed_file))?;
    refuse_private(row, parsed_file)?;
    // For a play made offline, `ts` is when it was uploaded.
    if flag(row, "offline", parsed_file) == Some(true) && has_value("offline_timestamp") {
        match row.time_at("offline_timestamp", parsed_file) {
            Ok(start) if start.timestamp() >= FIRST_REAL_SECOND => draft.started_at = start,
            Ok(_) => {}
            Err(_) => parsed_file.current().rows.warn(
                "some plays made offline have an unreadable offline_timestamp, and got the time at which they reached Spotify",
            ),
        }
    }
    draft.track.album =
        row.text_at("master_metadata_album_album_name").filter(|it| Some(it) != missing.as_ref());
    draft.track.url = row.text_at("spotify_track_uri").and_then(|uri| {
        Some(format!("https://open.spotify.com/track/{}", uri.strip_prefix("spotify:track:")?))
    });
    Ok(draft)
}

/// A play from a private session would show on the public card, so one in doubt is left out too.
pub fn refuse_private(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<(), Reason> {
    if parsed_file.includes_private || flag(row, "incognito_mode", parsed_file) == Some(false) {
        return Ok(());
    }
    parsed_file.current().rows.warn(
        "to have the plays of private sessions too, where visitors may see them, ask for them (--include-private)",
    );
    Err(Reason::Private)
}

pub fn account(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    if row.text_at("podcastName").is_some_and(|name| !is_placeholder(&name)) {
        return Err(Reason::NotMusic);
    }
    let names = row.text_at("artistName").zip(row.text_at("trackName"));
    let names =
        names.filter(|(artist, title)| artist != "Unknown Artist" || title != "Unknown Track");
    ended(names, row.number_at("msPlayed"), row.time_at("endTime", parsed_file))
}

fn ended(
    names: Option<(String, String)>,
    played_ms: Option<f64>,
    ended_at: Result<DateTime<Utc>, Reason>,
) -> Result<Draft, Reason> {
    let (artist, title) = names.ok_or(Reason::NoName)?;
    let played = played_ms.ok_or(Reason::Malformed)?;
    if played < MIN_PLAYED_MS {
        return Err(Reason::TooShort);
    }
    let ended_at = ended_at?;
    let started_at = TimeDelta::try_milliseconds(played as i64)
        .and_then(|played| ended_at.checked_sub_signed(played));
    Ok(Draft {
        started_at: started_at.ok_or(Reason::BadTime)?,
        track: Track::named(Some(artist), Some(title)),
        played_ms: positive_ms(played),
    })
}
