//! Stretches of time: as people name them, and as instants.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Days, Months, NaiveDate, NaiveTime, TimeDelta, Utc, Weekday};
use chrono_tz::Tz;
use serde::Deserialize;

/// How far ahead a device's clock may run before its plays are held back.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

/// From `start` up to, and not including, `end`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
}

impl Span {
    /// A play can be stored with any time in the years 1970 to 9999.
    pub const ALL: Self = Self {
        start: DateTime::UNIX_EPOCH,
        end: DateTime::from_timestamp(253_402_300_800, 0).expect("the start of the year 10000"),
    };

    /// Everything but the plays from a clock that runs far ahead.
    pub fn so_far(now: DateTime<Utc>) -> Self {
        Self::ALL.before(now + CLOCK_SKEW)
    }

    /// The UTC days from `first` to `last`, both included.
    pub fn of_days(first: NaiveDate, last: NaiveDate) -> Self {
        Self { start: midnight(first), end: midnight(last) + TimeDelta::days(1) }
    }

    pub fn since(self, start: impl Into<Option<DateTime<Utc>>>) -> Self {
        Self { start: start.into().map_or(self.start, |start| self.start.max(start)), ..self }
    }

    pub fn before(self, end: impl Into<Option<DateTime<Utc>>>) -> Self {
        let end = end.into().map_or(self.end, |end| self.end.min(end));
        Self { end: end.max(DateTime::UNIX_EPOCH), ..self }
    }

    pub fn contains(self, time: DateTime<Utc>) -> bool {
        (self.start..self.end).contains(&time)
    }

    /// The UTC days that lie wholly within it. Without any, the empty span at its end.
    pub fn whole_days(self) -> Self {
        let first = (self.start - TimeDelta::microseconds(1)).date_naive().succ_opt();
        let days = first.map(|first| (midnight(first), midnight(self.end.date_naive())));
        let (start, end) = days.filter(|(start, end)| start < end).unwrap_or((self.end, self.end));
        Self { start, end }
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::ALL
    }
}

fn midnight(day: NaiveDate) -> DateTime<Utc> {
    day.and_time(NaiveTime::MIN).and_utc()
}

/// A calendar period holds its first day.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Period {
    #[default]
    All,
    /// So many times 24 hours up to now.
    LastDays(u16),
    Year(NaiveDate),
    Month(NaiveDate),
    Week(NaiveDate),
    Day(NaiveDate),
    /// From one day to another, both included.
    Range(NaiveDate, NaiveDate),
}

impl Period {
    pub fn year_of(day: NaiveDate) -> Self {
        Self::Year(day - Days::new(day.ordinal0().into()))
    }

    pub fn month_of(day: NaiveDate) -> Self {
        Self::Month(day - Days::new(day.day0().into()))
    }

    pub fn week_of(day: NaiveDate) -> Self {
        Self::Week(day.week(Weekday::Mon).first_day())
    }

    /// The plainest name for exactly these days.
    pub fn of_days(first: NaiveDate, last: NaiveDate) -> Self {
        let named = [Self::Day(first), Self::month_of(first), Self::year_of(first)];
        let named = named.into_iter().find(|it| it.days() == Some((first, last)));
        named.unwrap_or(Self::Range(first, last))
    }

    pub fn title(self) -> String {
        match self {
            Self::All => "All time".to_owned(),
            Self::LastDays(days) => format!("The last {days} days"),
            Self::Year(first) => first.format("%Y").to_string(),
            Self::Month(first) => first.format("%B %Y").to_string(),
            Self::Day(day) => day.format("%A %-d %B %Y").to_string(),
            Self::Week(_) | Self::Range(..) => {
                let (first, last) = self.days().unwrap_or_default();
                let start = if first.year() == last.year() { "%-d %b" } else { "%-d %b %Y" };
                format!("{} to {}", first.format(start), last.format("%-d %b %Y"))
            }
        }
    }

    pub fn singles_out_days(self) -> bool {
        matches!(self, Self::Day(_) | Self::Range(..))
    }

    /// Takes a number of days as whole days, as a calendar has them.
    pub fn ending_with(self, last: NaiveDate) -> Self {
        let Self::LastDays(days) = self else { return self };
        Self::Range(last - Days::new(u64::from(days) - 1), last)
    }

    /// Neither of its ends moves during a day, so watching it tells no listen's time.
    pub fn span_of_ended_days(self, now: DateTime<Utc>, time_zone: Tz) -> Span {
        let today = now.with_timezone(&time_zone).date_naive();
        let span = self.ending_with(today - Days::new(1)).span(now, time_zone);
        span.before(start_of_day(today, time_zone))
    }

    pub fn span(self, now: DateTime<Utc>, time_zone: Tz) -> Span {
        let so_far = Span::so_far(now);
        match (self, self.days()) {
            (Self::LastDays(days), _) => so_far.since(now - TimeDelta::days(days.into())),
            (_, Some((first, last))) => so_far
                .since(start_of_day(first, time_zone))
                .before(start_of_day(last + Days::new(1), time_zone)),
            (_, None) => so_far,
        }
    }

    /// The first and last day of a calendar period.
    pub fn days(self) -> Option<(NaiveDate, NaiveDate)> {
        let (first, next) = match self {
            Self::All | Self::LastDays(_) => return None,
            Self::Range(first, last) => return Some((first, last)),
            Self::Year(first) => (first, first + Months::new(12)),
            Self::Month(first) => (first, first + Months::new(1)),
            Self::Week(first) => (first, first + Days::new(7)),
            Self::Day(first) => (first, first + Days::new(1)),
        };
        Some((first, next - Days::new(1)))
    }

    fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str, width: usize| {
            let is_plain = digits.len() == width && digits.bytes().all(|it| it.is_ascii_digit());
            digits.parse::<u16>().ok().filter(|_| is_plain)
        };
        let date = |year: &str, month: &str, day: &str| {
            let (month, day) = (number(month, 2)?.into(), number(day, 2)?.into());
            NaiveDate::from_ymd_opt(number(year, 4)?.into(), month, day)
        };
        let text = text.trim().to_ascii_lowercase();
        if let Some((first, last)) = text.split_once("..") {
            let day = |text: &str| match *text.split('-').collect::<Vec<_>>() {
                [year, month, day] => date(year, month, day),
                _ => None,
            };
            let (first, last) = (day(first)?, day(last)?);
            return (first <= last).then_some(Self::Range(first, last));
        }
        match *text.split('-').collect::<Vec<_>>() {
            ["" | "all"] => Some(Self::All),
            ["7d"] => Some(Self::LastDays(7)),
            ["30d"] => Some(Self::LastDays(30)),
            ["365d"] => Some(Self::LastDays(365)),
            [year] => date(year, "01", "01").map(Self::Year),
            [year, week] if week.starts_with('w') => {
                let (year, week) = (number(year, 4)?.into(), number(&week[1..], 2)?.into());
                NaiveDate::from_isoywd_opt(year, week, Weekday::Mon).map(Self::Week)
            }
            [year, month] => date(year, month, "01").map(Self::Month),
            [year, month, day] => date(year, month, day).map(Self::Day),
            _ => None,
        }
    }
}

/// Some zones skip midnight when their clocks go forward, and some have skipped a whole day.
pub fn start_of_day(day: NaiveDate, time_zone: Tz) -> DateTime<Utc> {
    let quarters = (0..).map(|n| day.and_time(NaiveTime::MIN) + TimeDelta::minutes(15 * n));
    let mut times = quarters.filter_map(|time| time.and_local_timezone(time_zone).earliest());
    times.next().expect("no zone skips all times").to_utc()
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or(
            "a period is 7d, 30d, 365d or all, or a year, month, week or day such as 2025, \
             2025-11, 2025-W45 or 2025-11-03, or a range such as 2025-11-03..2025-12-24",
        )
    }
}

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("all"),
            Self::LastDays(days) => write!(formatter, "{days}d"),
            Self::Year(first) => first.format("%Y").fmt(formatter),
            Self::Month(first) => first.format("%Y-%m").fmt(formatter),
            Self::Week(first) => first.format("%G-W%V").fmt(formatter),
            Self::Day(first) => first.fmt(formatter),
            Self::Range(first, last) => write!(formatter, "{first}..{last}"),
        }
    }
}
