//! Placing the times of a table that name no zone. A zone that was asked for holds for them all.

use chrono::{DateTime, Datelike, Utc};
use chrono_tz::Tz;

use crate::formats::Reason;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::ParsedTime;

/// For a time from the listener's own clock.
pub fn in_asked_or_account_zone(
    written: ParsedTime,
    file: &mut ParsedFile,
) -> Result<DateTime<Utc>, Reason> {
    placed(written, file.asked_zone.unwrap_or(file.account_zone), file)
}

/// For a time from a service.
pub fn in_asked_zone_or_utc(
    written: ParsedTime,
    file: &mut ParsedFile,
) -> Result<DateTime<Utc>, Reason> {
    match file.asked_zone.filter(|zone| *zone != Tz::UTC) {
        Some(zone) => placed(written, zone, file),
        None => Ok(written.in_zone(Tz::UTC)),
    }
}

pub fn placed(
    written: ParsedTime,
    zone: Tz,
    file: &mut ParsedFile,
) -> Result<DateTime<Utc>, Reason> {
    if let ParsedTime::Local(local) = written {
        if !(1970..=9999).contains(&local.year()) {
            return Err(Reason::BadTime);
        }
        file.current().rows.warn(&format!(
            "its times name no zone and were read as {zone}; if that is wrong, undo it and set the time zone (--time-zone)"
        ));
    }
    Ok(written.in_zone(zone))
}
