//! Plays by day and by hour, on the account's own clock.

use std::collections::BTreeMap;

use chrono::{DateTime, Datelike, NaiveDate, Timelike, Utc};
use chrono_tz::Tz;

/// Plays in each quarter of an hour.
pub type Quarters = [(DateTime<Utc>, i64)];

pub struct Calendar {
    pub year: i32,
    pub days: Vec<Day>,
    pub plays: i64,
    /// The nearest years, before and after, that have plays.
    pub neighbours: Vec<i32>,
}

pub struct Day {
    pub date: NaiveDate,
    pub week: u32,
    /// Monday is 0.
    pub weekday: u32,
    pub plays: i64,
    /// From 0, for no plays, to 4, for the busiest days.
    pub level: i64,
}

impl Calendar {
    /// Without a year, the last one up to `now` that has plays.
    pub fn new(quarters: &Quarters, now: DateTime<Tz>, year: Option<i32>) -> Self {
        let mut by_day = BTreeMap::<NaiveDate, i64>::new();
        for (start, plays) in quarters {
            *by_day.entry(start.with_timezone(&now.timezone()).date_naive()).or_default() += plays;
        }
        let years = || by_day.keys().map(NaiveDate::year);
        let year = year.or_else(|| years().rfind(|year| *year <= now.year())).unwrap_or(now.year());

        let dates: Vec<_> =
            (1..=366).map_while(|ordinal| NaiveDate::from_yo_opt(year, ordinal)).collect();
        let plays_on = |date: &NaiveDate| by_day.get(date).copied().unwrap_or(0);
        let most = dates.iter().map(plays_on).max().unwrap_or(0).max(1);
        let days = dates.iter().map(|date| {
            let (weekday, plays) = (date.weekday().num_days_from_monday(), plays_on(date));
            let week = (date.ordinal0() + 6 - weekday) / 7;
            Day { date: *date, week, weekday, plays, level: (plays * 4 + most - 1) / most }
        });
        let (earlier, later) =
            (years().rfind(|other| *other < year), years().find(|other| *other > year));
        Self {
            year,
            days: days.collect(),
            plays: dates.iter().map(plays_on).sum(),
            neighbours: earlier.into_iter().chain(later).collect(),
        }
    }
}

pub fn plays_by_hour(quarters: &Quarters, time_zone: Tz) -> [i64; 24] {
    let mut hours = [0; 24];
    for (start, plays) in quarters {
        hours[start.with_timezone(&time_zone).hour() as usize] += plays;
    }
    hours
}
