//! The JSON of streaming services: raw logs, with skips, podcasts and adverts among the plays.
//! Their addresses, devices and places are never read.

use chrono::{DateTime, TimeDelta, Utc};

use crate::formats::parsed_format::ParsedFormat;
use crate::formats::times::{FIRST_REAL_SECOND, TimeReader};
use crate::formats::{Format, MIN_PLAYED_MS, Reason};
use crate::json::Fields;
use crate::model::{Draft, Track, positive_ms};
use crate::services::unix_time;

/// What YouTube puts before a title, in the languages that we have seen.
const WATCHED: [&str; 2] = ["Watched ", "Vous avez regardé "];

pub fn spotify_extended(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let spoken = ["episode_name", "spotify_episode_uri", "audiobook_title", "audiobook_uri"];
    if spoken.into_iter().any(|key| row.scalar(key).is_some()) {
        return Err(Reason::NotMusic);
    }
    let names = row
        .scalar("master_metadata_album_artist_name")
        .zip(row.scalar("master_metadata_track_name"));
    let mut draft =
        spotify(names, row.scalar_number("ms_played"), clock.utc(row.scalar("ts").as_deref()))?;
    // For a play made offline, `ts` is when it was uploaded.
    let offline_start = row
        .scalar_number("offline_timestamp")
        .and_then(unix_time)
        .filter(|_| row.is_true("offline"));
    draft.started_at = offline_start
        .filter(|time| time.timestamp() >= FIRST_REAL_SECOND)
        .unwrap_or(draft.started_at);
    draft.track.album = row.scalar("master_metadata_album_album_name");
    draft.track.url = row.scalar("spotify_track_uri").and_then(|uri| {
        Some(format!("https://open.spotify.com/track/{}", uri.strip_prefix("spotify:track:")?))
    });
    Ok(draft)
}

pub fn spotify_account(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    if row.raw("podcastName").is_some() {
        return Err(Reason::NotMusic);
    }
    let names = row.scalar("artistName").zip(row.scalar("trackName"));
    let names =
        names.filter(|(artist, title)| artist != "Unknown Artist" || title != "Unknown Track");
    spotify(names, row.scalar_number("msPlayed"), clock.utc(row.scalar("endTime").as_deref()))
}

fn spotify(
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

pub fn youtube_music(row: &Fields<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let title = youtube_music_title(row)?;
    let channel =
        row.list("subtitles").next().and_then(Fields::of).and_then(|first| first.scalar("name"));
    let channel = channel.ok_or(Reason::NoName)?;
    // Any other channel is an uploader, and `Release` stands in for an artist that YouTube lacks.
    let artist = channel.strip_suffix(" - Topic").filter(|artist| *artist != "Release");
    let artist = artist.ok_or(Reason::ArtistUnknown)?.to_owned();
    let title = without_watched(&title).unwrap_or(title);
    let track = Track { url: row.scalar("titleUrl"), ..Track::named(Some(artist), Some(title)) };
    Ok(Draft::new(clock.utc(row.scalar("time").as_deref())?, track))
}

pub fn note_youtube_language(row: &Fields<'_>, parsed: &mut ParsedFormat) {
    if parsed.format == Format::YoutubeMusic
        && row.raw("subtitles").is_some()
        && youtube_music_title(row).is_ok_and(|title| without_watched(&title).is_none())
    {
        parsed.rows.warn(
            "some titles may still hold YouTube's word for \"Watched\"; if so, undo this import, set the \
             Google account's language to English and export again",
        );
    }
}

fn youtube_music_title(row: &Fields<'_>) -> Result<String, Reason> {
    let is_music =
        row.scalar("header").is_some_and(|header| header.replace('\u{a0}', " ") == "YouTube Music");
    let is_advert = row.raw("details").is_some_and(|details| details.get().contains("Google Ads"));
    if !is_music || is_advert {
        return Err(Reason::NotMusic);
    }
    row.scalar("title").ok_or(Reason::NoName)
}

fn without_watched(title: &str) -> Option<String> {
    let spaced = title.replace('\u{a0}', " ");
    let prefix = WATCHED.iter().find(|prefix| spaced.starts_with(**prefix))?;
    Some(title.chars().skip(prefix.chars().count()).collect())
}
