//! Apple Music's two tables, neither of which has a play in a row. Their account ids, devices and
//! addresses are never read.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};

use super::Row;
use crate::formats::parsed::{Draft, ParsedFile, ParsedFormat};
use crate::formats::times::TimeReader;
use crate::formats::{MIN_PLAYED_MS, Reason};
use crate::model::Track;

const NOT_MUSIC: [&str; 4] = ["AD", "NON_SONG_CLIP", "STREAM", "AGGREGATE_NON_CATALOG_PLAY_TIME"];

/// An event that starts this far into a track goes on from an earlier one.
const RESUMES_FROM_MS: f64 = 1000.0;

const MINUTES_IN_A_DAY: i64 = 24 * 60;

#[derive(PartialEq, Eq, Hash)]
struct Song {
    artist: Option<String>,
    title: String,
    album: Option<String>,
}

struct Event {
    started_at: DateTime<Utc>,
    song: Rc<Song>,
    line: u64,
    played_ms: f32,
    duration_ms: f32,
    is_resumed: bool,
}

/// The events of Play Activity. They are in no order, and a pause splits a play into several, so
/// they become plays only once all have been read.
#[derive(Default)]
pub struct PlayActivity {
    events: Vec<Event>,
    songs: HashMap<Rc<Song>, ()>,
}

pub fn take_event(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    match parsed_file.play_activity.add(row, line, &mut parsed_file.clock) {
        Ok(()) => parsed_file.current().count_row(),
        Err(reason) => parsed_file.current().take(line, Err(reason)),
    }
}

impl PlayActivity {
    fn add(&mut self, row: &Row<'_>, line: u64, clock: &mut TimeReader) -> Result<(), Reason> {
        // Old files leave the type out of most rows.
        if row.text(&["eventtype"]).is_some_and(|kind| !kind.eq_ignore_ascii_case("PLAY_END")) {
            return Err(Reason::OtherEvent);
        }
        if row
            .text(&["itemtype"])
            .is_some_and(|kind| NOT_MUSIC.iter().any(|other| kind.eq_ignore_ascii_case(other)))
        {
            return Err(Reason::NotMusic);
        }
        let song = Song {
            title: row.owned(&["contentname", "songname"]).ok_or(Reason::NoName)?,
            artist: row.owned(&["artistname", "containerartistname"]),
            album: row.owned(&["albumname"]),
        };
        let milliseconds = |column| row.number(&[column]).unwrap_or(0.0).max(0.0);
        self.events.push(Event {
            started_at: clock.utc(row.text(&["eventstarttimestamp"]))?,
            song: self.songs.entry(Rc::new(song)).insert_entry(()).key().clone(),
            line,
            played_ms: milliseconds("playdurationmilliseconds") as f32,
            duration_ms: milliseconds("mediadurationinmilliseconds") as f32,
            is_resumed: milliseconds("startpositioninmilliseconds") >= RESUMES_FROM_MS,
        });
        Ok(())
    }

    pub fn settle(mut self, parsed: &mut ParsedFormat) -> Result<()> {
        self.events.sort_unstable_by_key(|event| (event.started_at, event.line));
        let continues = |before: &Event, event: &Event| {
            event.is_resumed
                && (&event.song.artist, &event.song.title)
                    == (&before.song.artist, &before.song.title)
        };
        for parts in self.events.chunk_by(continues) {
            let (first, played_ms) =
                (&parts[0], parts.iter().map(|part| f64::from(part.played_ms)).sum());
            let draft = match &first.song.artist {
                _ if played_ms < MIN_PLAYED_MS => Err(Reason::TooShort),
                None => {
                    parsed.rows.warn("newer files of this kind name no artists; import Play History Daily Tracks too, which does");
                    Err(Reason::ArtistUnknown)
                }
                Some(artist) => Ok(Draft {
                    started_at: first.started_at,
                    artist: Some(artist.clone()),
                    title: Some(first.song.title.clone()),
                    album: first.song.album.clone(),
                    duration_ms: Some(first.duration_ms.into()),
                    played_ms: Some(played_ms),
                    url: None,
                }),
            };
            parsed.settle(first.line, draft)?;
            parts[1..]
                .iter()
                .try_for_each(|part| parsed.settle(part.line, Err(Reason::Continuation)))?;
        }
        Ok(())
    }
}

/// A row of Daily Tracks: a track, and the start of the hour of each of its plays that day.
fn daily_track(
    row: &Row<'_>,
    clock: &mut TimeReader,
) -> Result<(Track, Vec<DateTime<Utc>>), Reason> {
    let plays =
        row.number(&["playcount"]).filter(|plays| (0.0..=MINUTES_IN_A_DAY as f64).contains(plays));
    let plays = plays.ok_or(Reason::Malformed)? as usize;
    if plays == 0 {
        return Err(Reason::MarkedSkipped);
    }
    let (artist, title) = row
        .text(&["trackdescription"])
        .and_then(|text| text.split_once(" - "))
        .ok_or(Reason::NoName)?;
    let day = clock.day(row.text(&["dateplayed"]).ok_or(Reason::NoTime)?).ok_or(Reason::BadTime)?;
    let hours = row.text(&["hours"]).unwrap_or_default().split(|c: char| !c.is_ascii_digit());
    let hours: Vec<_> = hours
        .filter_map(|hour| Some(day.and_hms_opt(hour.parse().ok()?, 0, 0)?.and_utc()))
        .collect();
    if hours.is_empty() {
        return Err(Reason::NoTime);
    }
    let track = Track { artist: artist.to_owned(), title: title.to_owned(), ..Track::default() };
    Ok((track, hours.into_iter().cycle().take(plays).collect()))
}

pub fn take_daily_track(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let (track, hours) = match daily_track(row, &mut parsed_file.clock) {
        Ok(played) => played,
        Err(reason) => return parsed_file.current().take(line, Err(reason)),
    };
    let parsed = parsed_file.current();
    parsed.count_row()?;
    parsed.rows.warn("its times are approximate: it gives only the hour, which was read as UTC");
    for hour in hours {
        let mut minutes = (0..MINUTES_IN_A_DAY).map(|minute| hour + TimeDelta::minutes(minute));
        let started_at = minutes.find(|time| !parsed.has(*time, &track)).unwrap_or(hour);
        let (artist, title) = (Some(track.artist.clone()), Some(track.title.clone()));
        parsed.settle(line, Ok(Draft { started_at, artist, title, ..Draft::default() }))?;
    }
    Ok(())
}
