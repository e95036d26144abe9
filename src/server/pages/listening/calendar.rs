//! Listens on each day, laid out as months.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};

use crate::model::Period;
use crate::server::pages::link::Link;
use crate::server::pages::viewer::Viewer;
use crate::words::Count;

pub struct Month {
    pub name: String,
    pub link: Link,
    /// The column of its first day. Monday is 0.
    pub first_weekday: u32,
    pub days: Vec<Day>,
}

pub struct Day {
    pub number: u32,
    pub title: String,
    pub listens: Count,
    /// From 0, for no listens, to 4, for the busiest quarter of the days.
    pub level: usize,
    pub link: Option<Link>,
}

/// The months before the first listen and after the last are left out.
pub fn months(
    viewer: &Viewer,
    (first, last): (NaiveDate, NaiveDate),
    by_day: &BTreeMap<NaiveDate, i64>,
) -> Vec<Month> {
    // Days are shaded by rank, or one very busy day would leave all the others pale.
    let mut ranked: Vec<_> = by_day.values().copied().collect();
    ranked.sort_unstable();
    let day = |date: &NaiveDate| {
        let listens = by_day.get(date).copied().unwrap_or(0);
        Day {
            number: date.day(),
            title: Period::Day(*date).title(),
            listens: Count(listens),
            level: (4 * ranked.partition_point(|other| *other <= listens))
                .div_ceil(ranked.len().max(1)),
            link: viewer.history_link(Period::Day(*date)).filter(|_| listens > 0),
        }
    };
    let month_around = |day: Option<&NaiveDate>| Period::month_of(*day?).days();
    let first = month_around(by_day.keys().next()).map_or(first, |(start, _)| start.max(first));
    let last = month_around(by_day.keys().next_back()).map_or(last, |(_, end)| end.min(last));
    let dates: Vec<_> = first.iter_days().take_while(|date| *date <= last).collect();
    let months = dates.chunk_by(|a, b| a.month() == b.month()).map(|dates| Month {
        name: dates[0].format("%B").to_string(),
        link: viewer.link("charts").with("period", Period::month_of(dates[0])),
        first_weekday: dates[0].weekday().num_days_from_monday(),
        days: dates.iter().map(day).collect(),
    });
    months.collect()
}
