//! Last.fm's tables, as several exporters write them.

use chrono::NaiveDateTime;
use chrono_tz::Tz;
use csv::StringRecord;

use super::columns::{DAY, MOMENT};
use super::layout::{TableLayout, is_header};
use super::plain::{is_in_utc, mbid, track_of};
use super::rows::Dialect;
use super::{Row, zones};
use crate::formats::former::Reading;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::TimeReader;
use crate::formats::{Format, Reason};
use crate::model::{Draft, Track};

/// The second is the first as pandas saves it again, with its rows numbered.
const HEADERLESS_COLUMNS: [&str; 2] = ["artist album title date", "row artist album title date"];

pub fn is_lastfm_date(cell: &str) -> bool {
    NaiveDateTime::parse_from_str(cell.trim(), "%d %b %Y %H:%M").is_ok()
}

pub fn recognise_headerless(dialect: Dialect, rows: &[StringRecord]) -> Option<TableLayout> {
    HEADERLESS_COLUMNS.into_iter().enumerate().find_map(|(numbers, columns)| {
        let date = numbers + 3;
        let is_play = |row: &&StringRecord| {
            row.get(date).is_some_and(|cell| {
                let extras = row.iter().skip(date + 1).filter(|cell| !cell.trim().is_empty());
                let is_time = || TimeReader::default().time(Some(cell.trim())).is_ok();
                is_lastfm_date(cell) || cell.contains(':') && extras.count() <= 1 && is_time()
            })
        };
        let first_play = rows.iter().position(|row| is_play(&row))?;
        // The first play has no number if pandas took it for the header.
        let is_numbered = |row: &StringRecord| row[0].trim().bytes().all(|it| it.is_ascii_digit());
        // Under a header that we cannot read, the columns may be in any order, or no plays at all.
        let is_lastfms = !rows[..first_play].iter().any(|row| is_header(row, date))
            && (numbers == 0 || rows.iter().filter(is_play).all(is_numbered));
        let mut layout = TableLayout::headerless(Format::LastfmHeaderless, dialect, columns, rows);
        layout.assumption = (!is_lastfm_date(&rows[first_play][date])).then_some(
            "it has no header, so it was read as Last.fm's: artist, album, title and time",
        );
        is_lastfms.then_some(layout)
    })
}

pub fn scrobble(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let (format, clock) = (row.layout.format, &mut parsed_file.clock);
    let time = row.text(MOMENT).or(row.text(DAY));
    if time.is_none() && format == Format::LastfmHeaderless {
        return Err(Reason::NowPlaying);
    }
    // Where a spreadsheet has rounded `uts` away, the minute is still beside it.
    let written =
        clock.time(time).or_else(|reason| clock.time(row.text(&["utctime"])).or(Err(reason)))?;
    let mut draft = Draft::new(written.in_zone(Tz::UTC), track_of(row));
    if row.layout.column("row") == Some(0) && row.text(&["row"]).is_none() {
        undo_column_naming(&mut draft.track);
    }
    if format == Format::LastfmStats {
        draft.track.details.release_mbid = mbid(row, &["albumid"]);
    }
    if format != Format::LastfmUts && !is_in_utc(row) {
        // Earlier releases took these times for UTC, whatever zone was asked for.
        let former = Reading::of(draft.started_at, &draft.track);
        draft.started_at = zones::in_asked_zone_or_utc(written, parsed_file)?;
        parsed_file.current().note_as_written(&draft, former);
    }
    Ok(draft)
}

/// In the row that it takes for a header, pandas names an empty cell and numbers a repeated one.
fn undo_column_naming(track: &mut Track) {
    track.album.take_if(|album| album == "Unnamed: 1");
    let mut earlier = vec![track.artist.clone()];
    for name in track.album.iter_mut().chain([&mut track.title]) {
        let stem = name.strip_suffix(".1").or(name.strip_suffix(".2"));
        if let Some(repeated) = earlier.iter().find(|it| Some(it.as_str()) == stem) {
            name.clone_from(repeated);
        }
        earlier.push(name.clone());
    }
}
