//! Numbers and messages as the pages and the cards write them.

use std::fmt;

use chrono::TimeDelta;

use crate::catalog::Kind;

/// It is written with commas between the thousands.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub i64);

impl Count {
    pub fn from(number: impl TryInto<i64>) -> Self {
        Self(number.try_into().unwrap_or(i64::MAX))
    }

    /// Such as `1 listen` or `2,500 listens`.
    pub fn of(self, noun: &str) -> String {
        format!("{self} {noun}{}", self.plural())
    }

    pub fn plural(self) -> &'static str {
        if self.0 == 1 { "" } else { "s" }
    }

    /// At most four characters, to fit over a bar.
    pub fn short(self) -> String {
        match self.0 {
            ..10_000 => self.0.to_string(),
            10_000..999_500 => format!("{}k", (self.0 + 500) / 1000),
            _ => format!("{:.1}M", self.0 as f64 / 1e6),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => self.0.fmt(formatter),
            number => write!(formatter, "{},{:03}", Self(number / 1000), number % 1000),
        }
    }
}

/// A number of bytes, written such as `1.50 MB`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        indicatif::DecimalBytes(self.0).fmt(formatter)
    }
}

/// It also names the kind's page, and the history's filter for it.
pub fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Artists => "artist",
        Kind::Albums => "album",
        Kind::Tracks => "track",
    }
}

/// In its largest whole unit, such as `3 days`.
pub fn time_span(span: TimeDelta) -> String {
    let units =
        [(span.num_days(), "day"), (span.num_hours(), "hour"), (span.num_minutes(), "minute")];
    let largest = units.into_iter().find(|(number, _)| *number > 0);
    let (number, unit) = largest.unwrap_or((span.num_seconds(), "second"));
    Count(number).of(unit)
}

/// Gives a message a capital and a full stop.
pub fn sentence(message: &str) -> String {
    let mut characters = message.trim_end_matches('.').chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).chain(['.']).collect()
}
