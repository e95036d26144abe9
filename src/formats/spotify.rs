//! Spotify's histories: raw logs, with skips and podcasts among the plays. Their addresses, devices
//! and places are never read.

use chrono::{DateTime, TimeDelta, Utc};

use super::named_row::NamedRow;
use super::parsed_file::ParsedFile;
use super::times::FIRST_REAL_SECOND;
use super::{MIN_PLAYED_MS, Reason};
use crate::model::{Draft, Track, positive_ms};
use crate::services::unix_time;

pub fn extended(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let spoken = ["episode_name", "spotify_episode_uri", "audiobook_title", "audiobook_uri"];
    if spoken.into_iter().any(|key| row.text_at(key).is_some()) {
        return Err(Reason::NotMusic);
    }
    let names = row
        .text_at("master_metadata_album_artist_name")
        .zip(row.text_at("master_metadata_track_name"));
    let mut draft = ended(names, row.number_at("ms_played"), row.time_at("ts", parsed_file))?;
    refuse_private(row, parsed_file)?;
    // For a play made offline, `ts` is when it was uploaded.
    let offline_start = row
        .number_at("offline_timestamp")
        .and_then(unix_time)
        .filter(|_| row.is_true_at("offline"));
    draft.started_at = offline_start
        .filter(|time| time.timestamp() >= FIRST_REAL_SECOND)
        .unwrap_or(draft.started_at);
    draft.track.album = row.text_at("master_metadata_album_album_name");
    draft.track.url = row.text_at("spotify_track_uri").and_then(|uri| {
        Some(format!("https://open.spotify.com/track/{}", uri.strip_prefix("spotify:track:")?))
    });
    Ok(draft)
}

/// A play from a private session would show on the public card.
pub fn refuse_private(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<(), Reason> {
    if parsed_file.includes_private || !row.is_true_at("incognito_mode") {
        return Ok(());
    }
    parsed_file.current().rows.warn(
        "to have the plays of private sessions too, where visitors may see them, ask for them (--include-private)",
    );
    Err(Reason::Private)
}

pub fn account(row: &impl NamedRow, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    if row.text_at("podcastName").is_some() {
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
