//! The `Library.xml` of iTunes or Music. It knows how often each track was played but not when, so
//! it gives song stats and no plays.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Error, Result, anyhow, bail, ensure};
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

/// A track that is no music has one of these set.
const NOT_MUSIC_FLAGS: [&str; 5] = ["Podcast", "Movie", "TV Show", "Audiobook", "iTunesU"];

const CUT_SHORT: &str = "the XML is cut short";

type Properties = HashMap<String, String>;

pub fn read(input: impl Read, parsed_file: &mut ParsedFile) -> Result<()> {
    let meter = Meter::new(MAX_TABLE_ROW_BYTES);
    let mut xml = Reader::from_reader(BufReader::new(meter.watch(input)));
    xml.config_mut().allow_dangling_amp = true;
    let (mut buffer, mut key, mut text) = (Vec::new(), String::new(), String::new());
    let (mut depth, mut line, mut is_in_tracks) = (0, 1, false);
    let (mut track, mut track_line) = (Properties::new(), 0);
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        let event = event.map_err(|error| explain(error, xml.get_mut(), line))?;
        line += event.matches('\n').count() as u64;
        match event {
            Event::Start(element) => {
                depth += 1;
                ensure!(depth <= MAX_XML_DEPTH, "the XML is nested over {MAX_XML_DEPTH} deep");
                text.clear();
                if !is_in_tracks {
                    meter.start_row();
                }
                if depth == TRACKS_DEPTH && key == "Tracks" && element.name().0 == "dict" {
                    is_in_tracks = true;
                    parsed_file.recognised(Format::ItunesLibrary)?;
                } else if depth == TRACK_DEPTH {
                    track_line = line;
                }
            }
            Event::Empty(element) if is_in_tracks && element.name().0 == "true" => {
                track.insert(std::mem::take(&mut key), "true".to_owned());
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
            Event::Eof if is_in_tracks => bail!(CUT_SHORT),
            Event::Eof => bail!(
                "this is a property list, as an iTunes or Music library is, but it has no Tracks"
            ),
            _ => {}
        }
    }
}

/// The parser's own words are for programmers, and quote the file at any length.
fn explain(error: quick_xml::Error, rest: &mut impl BufRead, line: u64) -> Error {
    match error {
        quick_xml::Error::Io(error) => anyhow!("{error}"),
        _ if rest.fill_buf().is_ok_and(<[u8]>::is_empty) => anyhow!(CUT_SHORT),
        quick_xml::Error::Encoding(_) => anyhow!("the XML is not UTF-8 near line {line}"),
        _ => anyhow!("the XML is damaged near line {line}"),
    }
}

/// An audiobook may have no flag, and show only by its kind of file or its genre.
fn is_music(track: &Properties) -> bool {
    let names_a_book = |text: &String| {
        let text = text.to_lowercase().replace(' ', "");
        text.contains("audiobook") || text == "audiblefile"
    };
    !NOT_MUSIC_FLAGS.iter().any(|flag| track.contains_key(*flag))
        && !["Kind", "Genre"].iter().filter_map(|key| track.get(*key)).any(names_a_book)
}

fn take(track: Properties, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let stat = song_stat(track, parsed_file);
    let parsed = parsed_file.current();
    parsed.rows.warn(
        "a library has play counts and no plays; a track that already has a higher count keeps it",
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
    if !is_music(&track) {
        return Err(Reason::NotMusic);
    }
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
