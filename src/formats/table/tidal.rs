//! Tidal's `streaming.csv`, a raw log. Its addresses, devices and places are never read.

use chrono_tz::Tz;

use super::{Row, zones};
use crate::formats::named_row::NamedRow;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::{DateOrder, TimeReader};
use crate::formats::{MIN_PLAYED_MS, Reason};
use crate::model::{Draft, Track, positive_ms};

pub fn stream(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    if row.text_at("product_type").is_some_and(|kind| !kind.eq_ignore_ascii_case("TRACK")) {
        return Err(Reason::NotMusic);
    }
    let played_ms = row.number_at("stream_duration_ms");
    if played_ms.is_some_and(|played_ms| played_ms < MIN_PLAYED_MS) {
        return Err(Reason::TooShort);
    }
    let written =
        TimeReader::new(Some(DateOrder::Dmy)).time(row.text_at("entry_date").as_deref())?;
    Ok(Draft {
        // That Tidal writes UTC is a guess, so the report always names the zone.
        started_at: zones::placed(written, parsed_file.asked_zone.unwrap_or(Tz::UTC), parsed_file)?,
        track: Track::named(row.text_at("artist_name"), row.text_at("track_title")),
        played_ms: played_ms.and_then(positive_ms),
    })
}
