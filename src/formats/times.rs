//! Times and numbers as services write them, and as spreadsheets write them again.

use anyhow::{Result, bail};
use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta,
    TimeZone, Utc,
};
use chrono_tz::Tz;
use serde::Deserialize;

use super::Reason;
use crate::model::positive_ms;
use crate::services::unix_time;

/// 1 October 2002. Services use earlier times as placeholders.
pub const FIRST_REAL_SECOND: i64 = 1_033_430_400;

/// Spellings that leave no doubt about the day and the month.
const PLAIN_DATES: [&str; 12] = [
    "%Y-%m-%d",
    "%d %B %Y",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%Y.%m.%d",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d. %B %Y",
    "%A, %B %d, %Y",
    "%A %B %d %Y",
    "%A %d %B %Y",
];

const TIMES_OF_DAY: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H.%M.%S"];

/// The day numbers that a spreadsheet gives the years 1970 to 2173.
const SERIAL_DAYS: std::ops::Range<f64> = 25_569.0..100_000.0;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Day first: 03/04/2024 is in April
    Dmy,
    /// Month first: 03/04/2024 is in March
    Mdy,
}

/// A time as written, which may not say where.
#[derive(Clone, Copy)]
pub enum ParsedTime {
    Absolute(DateTime<Utc>),
    Local(NaiveDateTime),
}

impl ParsedTime {
    pub fn in_zone(self, zone: Tz) -> DateTime<Utc> {
        match self {
            Self::Absolute(time) => time,
            Self::Local(local) => match zone.from_local_datetime(&local).earliest() {
                Some(time) => time.to_utc(),
                // The clock skipped this hour, but the device had not been set forward yet.
                None => (local
                    - zone.offset_from_utc_datetime(&(local - TimeDelta::days(1))).fix())
                .and_utc(),
            },
        }
    }
}

/// Reads one file's dates, and gathers what they show about the order of day and month.
#[derive(Default)]
pub struct TimeReader {
    order: Option<DateOrder>,
    /// Whether a time was refused because a spreadsheet had rounded it.
    pub has_met_rounding: bool,
    /// The first date that is only day-first, only month-first, and either.
    examples: [Option<String>; 3],
}

impl TimeReader {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self { order, ..Self::default() }
    }

    /// `None` if no date needed the order.
    pub fn order_to_read_again_with(&self) -> Result<Option<DateOrder>> {
        let advice = "set the date order (--date-order dmy or --date-order mdy)";
        match &self.examples {
            [Some(day_first), Some(month_first), _] => {
                bail!(
                    "the date {day_first:?} has its day first, and {month_first:?} its month; {advice}"
                )
            }
            [_, _, None] => Ok(None),
            [Some(_), ..] => Ok(Some(DateOrder::Dmy)),
            [_, Some(_), _] => Ok(Some(DateOrder::Mdy)),
            [.., Some(either)] => {
                bail!("the date {either:?} could have its day or its month first; {advice}")
            }
        }
    }

    /// A time in a format whose service writes UTC.
    pub fn utc(&mut self, text: Option<&str>) -> Result<DateTime<Utc>, Reason> {
        Ok(self.time(text)?.in_zone(Tz::UTC))
    }

    pub fn time(&mut self, text: Option<&str>) -> Result<ParsedTime, Reason> {
        let text = text.ok_or(Reason::NoTime)?;
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Ok(ParsedTime::Absolute(time.to_utc()));
        }
        if let Some(number) = number(text) {
            self.has_met_rounding |= is_rounded(text);
            return numeric_time(text, number);
        }
        self.spelt_time(text)
    }

    fn spelt_time(&mut self, text: &str) -> Result<ParsedTime, Reason> {
        let Some((date, rest)) = self.leading_date(text) else {
            return DateTime::parse_from_rfc2822(text)
                .map(|time| ParsedTime::Absolute(time.to_utc()))
                .or(Err(Reason::BadTime));
        };
        let rest = rest.trim_start_matches([',', 'T', ' ']).trim_start_matches("at ");
        if rest.is_empty() {
            return Err(Reason::NoTime);
        }
        let parsed = TIMES_OF_DAY
            .iter()
            .find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok());
        let (time_of_day, zone) = parsed.ok_or(Reason::BadTime)?;
        let local = date.and_time(time_of_day);
        let offset = match zone.trim().trim_start_matches("UTC").trim_start_matches("GMT") {
            _ if zone.trim().is_empty() => return Ok(ParsedTime::Local(local)),
            "" | "Z" => Some(Utc.fix()),
            offset => {
                offset.parse::<FixedOffset>().or_else(|_| format!("{offset}:00").parse()).ok()
            }
        };
        Ok(ParsedTime::Absolute((local - offset.ok_or(Reason::BadTime)?).and_utc()))
    }

    /// A date column and a time column. The second may hold the whole moment, the time of that day,
    /// or the track's length.
    pub fn day_and_time(&mut self, day: &str, time: &str) -> Result<ParsedTime, Reason> {
        let mut whole = |text| {
            let written = self.time(Some(text)).ok()?;
            (written.in_zone(Tz::UTC).timestamp() >= FIRST_REAL_SECOND).then_some(written)
        };
        let whole = whole(time).or_else(|| whole(day));
        // A spreadsheet may give a date by itself the time 00:00.
        let is_midnight = |written: &ParsedTime| matches!(written, ParsedTime::Local(local) if local.time() == NaiveTime::MIN);
        if let Some(written) = whole.filter(|written| !is_midnight(written)) {
            return Ok(written);
        }
        let joined = self.day(day).ok_or(Reason::BadTime).and_then(|day| {
            match time.replace(',', ".").parse::<f64>() {
                Ok(fraction) if (0.0..1.0).contains(&fraction) => {
                    let seconds = TimeDelta::seconds((fraction * 86_400.0).round() as i64);
                    Ok(ParsedTime::Local(day.and_time(NaiveTime::MIN) + seconds))
                }
                _ => self.spelt_time(&format!("{day} {time}")),
            }
        });
        joined.or_else(|reason| whole.ok_or(reason))
    }

    /// A day by itself, also as `20240301`.
    pub fn day(&mut self, text: &str) -> Option<NaiveDate> {
        match number(text) {
            Some(days) if SERIAL_DAYS.contains(&days) => Some(serial_time(days).date()),
            Some(digits) => NaiveDate::parse_from_str(&digits.to_string(), "%Y%m%d").ok(),
            None => self.leading_date(text).map(|(date, _)| date),
        }
    }

    fn leading_date<'a>(&mut self, text: &'a str) -> Option<(NaiveDate, &'a str)> {
        if let Some(found) = PLAIN_DATES.iter().find_map(|format| date_as(text, format)) {
            return Some(found);
        }
        // British spreadsheets shorten this one month to four letters.
        if text.contains("Sept") {
            let shortened = text.replacen("Sept", "Sep", 1);
            let (date, rest) = PLAIN_DATES.iter().find_map(|format| date_as(&shortened, format))?;
            return Some((date, text.get(text.len() - rest.len()..)?));
        }
        let day_first = date_as(text, "%d/%m/%Y").or_else(|| date_as(text, "%d-%m-%Y"));
        let month_first = date_as(text, "%m/%d/%Y").or_else(|| date_as(text, "%m-%d-%Y"));
        let kind = match (self.order, day_first, month_first) {
            (Some(DateOrder::Dmy), ..) => return day_first,
            (Some(DateOrder::Mdy), ..) => return month_first,
            (None, day_first, month_first) if day_first == month_first => return day_first,
            (None, _, None) => 0,
            (None, None, _) => 1,
            (None, ..) => 2,
        };
        self.examples[kind].get_or_insert_with(|| text.chars().take(40).collect());
        day_first.or(month_first)
    }
}

/// A year that comes last may have two digits.
fn date_as<'a>(text: &'a str, format: &str) -> Option<(NaiveDate, &'a str)> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
    match date.year() {
        _ if rest.starts_with(|c: char| c.is_ascii_digit()) => None,
        1000..=9999 => Some((date, rest)),
        0..=99 if format.ends_with("%Y") => {
            NaiveDate::parse_and_remainder(text, &format.replace('Y', "y")).ok()
        }
        _ => None,
    }
}

fn numeric_time(text: &str, number: f64) -> Result<ParsedTime, Reason> {
    if SERIAL_DAYS.contains(&number) && text.contains(['.', ',']) {
        return Ok(ParsedTime::Local(serial_time(number)));
    }
    // As milliseconds, fourteen digits would be centuries ahead.
    if text.len() == 14
        && let Ok(local) = NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M%S")
    {
        return Ok(ParsedTime::Local(local));
    }
    unix_time(number).filter(|_| !is_rounded(text)).map(ParsedTime::Absolute).ok_or(Reason::BadTime)
}

/// A spreadsheet that writes 1.70925E+09 has thrown the hours and minutes away.
fn is_rounded(number: &str) -> bool {
    let mantissa = number.split_once(['e', 'E']).map(|(mantissa, _)| mantissa);
    mantissa.is_some_and(|mantissa| mantissa.matches(char::is_numeric).count() < 10)
}

fn serial_time(days: f64) -> NaiveDateTime {
    let seconds = ((days - SERIAL_DAYS.start) * 86_400.0).round() as i64;
    DateTime::UNIX_EPOCH.naive_utc() + TimeDelta::seconds(seconds)
}

/// A length from a field for seconds. One of over twelve hours was written in milliseconds.
pub fn length_ms(seconds: f64) -> Option<i32> {
    positive_ms(if seconds > 12.0 * 3600.0 { seconds } else { seconds * 1000.0 })
}

/// Parses a number that may have thousands separators or a decimal comma. `215.000` is read as
/// 215000, since no column that we read has small values with three decimals.
pub fn number(text: &str) -> Option<f64> {
    if !text.bytes().next_back()?.is_ascii_digit() || text.contains([':', '/']) {
        return None;
    }
    let text = text.replace([' ', '\'', '\u{a0}', '\u{202f}'], "");
    let groups: Vec<&str> = text.split([',', '.']).collect();
    let (last, before) = groups.split_last()?;
    let is_grouped = |groups: &[&str]| {
        groups[0].trim_start_matches('-').len() <= 3
            && groups[1..].iter().all(|group| group.len() == 3)
    };
    let plain = if before.is_empty() || is_grouped(&groups) {
        groups.concat()
    } else if before.len() == 1 || is_grouped(before) {
        format!("{}.{last}", before.concat())
    } else {
        return None;
    };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock() -> TimeReader {
        TimeReader::default()
    }

    #[test]
    fn one_moment_in_many_spellings() {
        for text in [
            "2024-03-21T14:05:00Z",
            "2024-03-21 15:05:00+01:00",
            "2024-03-21 15:05:00 +0100",
            "2024-03-21 09:05:00-05",
            "2024-03-21 14:05 UTC",
            "2024/03/21 14:05:00.000",
            "21 Mar 2024, 14:05",
            "21 MARCH 2024 14:05",
            "21-Mar-24 14:05",
            "March 21, 2024 at 2:05 PM",
            "Thu, 21 Mar 2024 06:05:00 -0800",
            "Thursday, March 21, 2024 2:05\u{202f}PM",
            "Thu Mar 21 2024 15:05:00 GMT+0100",
            "20240321140500",
            "21.03.24 14:05",
            "21/03/2024 14:05",
            "3/21/24 2:05:00 pm",
            "1711029900",
            "1,711,029,900",
            "1711029900,0",
            "1711029900000",
            "45372.586805556",
        ] {
            assert_eq!(
                clock().utc(Some(text)).map(|time| time.timestamp()),
                Ok(1_711_029_900),
                "{text}"
            );
        }
    }

    #[test]
    fn a_date_column_and_a_time_column_are_one_moment() {
        for (day, time) in [
            ("2024-09-21", "14:05"),
            ("2024-09-21 00:00:00", "2:05 PM"),
            ("45556", "14:05:00"),
            ("45556", "0,586805556"),
            ("20240921", "14:05"),
            ("2024-09-21", "1726927500"),
            ("21 Sept 2024 14:05", "3:35"),
            ("21 September 2024 14:05", "215"),
        ] {
            let moment =
                clock().day_and_time(day, time).map(|time| time.in_zone(Tz::UTC).timestamp());
            assert_eq!(moment, Ok(1_726_927_500), "{day} {time}");
        }
    }

    #[test]
    fn what_is_not_a_whole_time_is_not_guessed_at() {
        for (text, reason) in [
            ("2024-03-21", Reason::NoTime),
            ("1.71103E+09", Reason::BadTime),
            ("2024-03-21 14:05 CET", Reason::BadTime),
            ("2024-02-30 14:05", Reason::BadTime),
            ("soon", Reason::BadTime),
        ] {
            assert_eq!(clock().utc(Some(text)), Err(reason), "{text}");
        }
    }

    #[test]
    fn a_local_time_is_placed_across_both_clock_changes() {
        for (local, utc) in [
            ("2024-03-31 02:30", "2024-03-31T01:30:00Z"),
            ("2024-10-27 02:30", "2024-10-27T00:30:00Z"),
        ] {
            let placed = clock().time(Some(local)).unwrap().in_zone(Tz::Europe__Oslo);
            assert_eq!(placed, utc.parse::<DateTime<Utc>>().unwrap());
        }
    }
}
