//! The `Library.xml` of iTunes or Music. It knows how often each track was played but not when, so
//! it gives song stats and no plays.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use super::limits::{MAX_TABLE_ROW_BYTES, MAX_XML_DEPTH};
use super::metered::Meter;
use super::parsed_file::ParsedFile;
use super::{Format, Reason, Record};
use crate::model::{Checked, SongStat, tidy_optional};

/// The elements are `plist`, the library's `dict`, that of its tracks, and that of one track.
const TRACKS_DEPTH: usize = 3;
const TRACK_DEPTH: usize = 4;

type Properties = HashMap<String, String>;

pub fn read(input: impl Read, parsed_file: &mut ParsedFile) -> Result<()> {
    let meter = Meter::new(MAX_TABLE_ROW_BYTES);
    let mut xml = Reader::from_reader(BufReader::new(meter.watch(input)));
    let (mut buffer, mut key, mut text) = (Vec::new(), String::new(), String::new());
    let (mut depth, mut line, mut is_in_tracks) = (0, 1, false);
    let (mut track, mut track_line) = (Properties::new(), 0);
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        let event = event.with_context(|| format!("the XML is damaged near line {line}"))?;
        line += event.matches('\n').count() as u64;
        match event {
            Event::Start(element) => {
                depth += 1;
                ensure!(depth <= MAX_XML_DEPTH, "the XML is nested over {MAX_XML_DEPTH} deep");
                text.clear();
                if depth == TRACKS_DEPTH && key == "Tracks" && element.name().0 == "dict" {
                    is_in_tracks = true;
                    parsed_file.recognised(Format::ItunesLibrary)?;
                } else if depth == TRACK_DEPTH {
                    track_line = line;
                }
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => {
                let escaped = format!("&{};", &*name);
                text.push_str(&unescape(&escaped).unwrap_or(escaped.as_str().into()));
            }
            Event::End(element) => {
                match (element.name().0, depth) {
                    ("key", _) => key = std::mem::take(&mut text),
                    _ if !is_in_tracks => {}
                    // The playlists that follow only repeat the tracks.
                    (_, TRACKS_DEPTH) => return Ok(()),
                    (_, TRACK_DEPTH) => {
                        take(std::mem::take(&mut track), track_line, parsed_file)?;
                        meter.start_row();
                    }
                    _ => _ = track.insert(std::mem::take(&mut key), std::mem::take(&mut text)),
                }
                depth -= 1;
            }
            Event::Eof if is_in_tracks => bail!("the XML is cut short"),
            Event::Eof => bail!(
                "this is a property list, as an iTunes or Music library is, but it has no Tracks"
            ),
            _ => {}
        }
    }
}

fn take(track: Properties, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let stat = song_stat(track, parsed_file);
    let parsed = parsed_file.current();
    parsed.rows.warn(
        "a library has play counts and no plays; a track that has a count keeps it, so undo an older library's import before importing a newer one",
    );
    match stat {
        Ok(stat) => parsed.count_row().and_then(|()| parsed.keep(line, &Record::SongStat(stat))),
        Err(reason) => parsed.take(line, Err(reason)),
    }
}

fn song_stat(
    mut track: Properties,
    parsed_file: &mut ParsedFile,
) -> Result<Checked<SongStat>, Reason> {
    let mut text = |key| tidy_optional(track.remove(key));
    let play_count = text("Play Count").map_or(Ok(0), |count| count.parse());
    let play_count = play_count.or(Err(Reason::Malformed))?;
    if play_count <= 0 {
        return Err(Reason::NeverPlayed);
    }
    let artist = text("Artist").or_else(|| text("Album Artist"));
    let last_played_at = parsed_file.clock.utc(text("Play Date UTC").as_deref()).ok();
    let stat = SongStat {
        track_id: text("Persistent ID").or_else(|| text("Track ID")).ok_or(Reason::Malformed)?,
        title: text("Name").ok_or(Reason::NoName)?,
        // Many played tracks have no artist, and their counts are worth keeping.
        artist: artist.unwrap_or_else(|| "Unknown Artist".to_owned()),
        album: text("Album"),
        play_count,
        // A date that was lost reads as 1904.
        last_played_at: last_played_at.filter(|time| time.timestamp() > 0),
    };
    Checked::new(stat).or(Err(Reason::Malformed))
}
