//! Apple Music's two tables, neither of which has a play in a row. Their account ids, devices and
//! addresses are never read.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use chrono::{NaiveDateTime, TimeDelta};
use chrono_tz::Tz;

use super::{Row, zones};
use crate::formats::Reason;
use crate::formats::former::Reading;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::play_activity::{Event, Song};
use crate::formats::times::{ParsedTime, TimeReader};
use crate::model::{Draft, Track};

const NOT_MUSIC: [&str; 4] = ["AD", "NON_SONG_CLIP", "STREAM", "AGGREGATE_NON_CATALOG_PLAY_TIME"];

/// An event that starts this far into a track goes on from an earlier one.
const RESUMES_FROM_MS: f64 = 1000.0;

const MINUTES_IN_A_DAY: i64 = 24 * 60;

pub fn take_event(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    match event(row, line, parsed_file) {
        Ok(event) => {
            parsed_file.play_activity.add(event);
            parsed_file.current().count_row()
        }
        Err(reason) => parsed_file.current().take(line, Err(reason)),
    }
}

fn event(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<Event, Reason> {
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
    let written = parsed_file.clock.time(row.text(&["eventstarttimestamp"]))?;
    Ok(Event {
        started_at: zones::in_asked_zone_or_utc(written, parsed_file)?,
        former_start: written.in_zone(Tz::UTC),
        song: Rc::new(song),
        line,
        played_ms: milliseconds("playdurationmilliseconds") as f32,
        duration_ms: milliseconds("mediadurationinmilliseconds") as f32,
        is_resumed: milliseconds("startpositioninmilliseconds") >= RESUMES_FROM_MS,
    })
}

/// A row of Daily Tracks: a track, and the start of the hour of each of its plays that day.
fn daily_track(
    row: &Row<'_>,
    clock: &mut TimeReader,
) -> Result<(Track, Vec<NaiveDateTime>), Reason> {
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
    let hours: Vec<_> =
        hours.filter_map(|hour| day.and_hms_opt(hour.parse().ok()?, 0, 0)).collect();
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
    let zone = parsed_file.asked_zone.unwrap_or(Tz::UTC);
    let placed = |time| ParsedTime::Local(time).in_zone(zone);
    let parsed = parsed_file.current();
    parsed.count_row()?;
    parsed.rows.warn(&format!(
        "its times are approximate: it gives only the hour, which was read as {zone}"
    ));
    // Each hour's search for a free minute goes on from where its last one ended.
    let mut searches = HashMap::new();
    for hour in hours {
        let minutes = searches.entry(hour).or_insert(0..MINUTES_IN_A_DAY);
        let mut minutes = minutes.map(|minute| hour + TimeDelta::minutes(minute));
        let free = minutes.find(|time| !parsed.has(placed(*time), &track)).unwrap_or(hour);
        let draft = Draft::new(placed(free), track.clone());
        // Earlier releases took the hour for UTC, whatever zone was asked for.
        parsed.note_as_written(&draft, Reading::of(free.and_utc(), &track));
        parsed.settle(line, Ok(draft))?;
    }
    Ok(())
}
