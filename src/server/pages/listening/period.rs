//! The period that a page shows: reading it from the address, naming it and dividing it.

use chrono::{Days, Months, NaiveDate};
use serde::Deserialize;

use crate::model::{Period, Span};
use crate::server::App;
use crate::server::card::top::DAYS_ARE_PRIVATE;
use crate::server::pages::reply::{PageResult, bad_request};
use crate::server::pages::viewer::Viewer;

/// Longer periods are divided into months, and longer ones still into years.
const MOST_DAYS_AS_DAYS: i64 = 45;
const MOST_DAYS_AS_MONTHS: i64 = 3 * 366;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PeriodQuery {
    period: String,
    /// Days, both included.
    from: String,
    to: String,
    year: String,
}

impl PeriodQuery {
    pub const PARAMETERS: [&str; 4] = ["period", "from", "to", "year"];

    pub fn chosen(&self, viewer: &Viewer) -> PageResult<Option<Period>> {
        let is_range = !(self.from.is_empty() && self.to.is_empty());
        let period = if is_range {
            let day = |text: &str, default| match text.parse() {
                Ok(Period::Day(day)) => Ok(day),
                Ok(Period::All) => Ok(default),
                _ => Err(bad_request("give each day in full, such as 2025-11-03")),
            };
            let (from, to) =
                (day(&self.from, Span::ALL.start.date_naive())?, day(&self.to, viewer.last_day())?);
            Period::of_days(from.min(to), from.max(to))
        } else {
            let Some(text) = [&self.period, &self.year].into_iter().find(|text| !text.is_empty())
            else {
                return Ok(None);
            };
            text.parse().map_err(bad_request)?
        };
        if !viewer.sees_history() && period.singles_out_days() {
            return Err(bad_request(DAYS_ARE_PRIVATE));
        }
        Ok(Some(period))
    }
}

/// A period, with what is needed to place it in the history.
pub struct ShownPeriod {
    pub period: Period,
    pub span: Span,
    /// The days of the first and the last listen that the viewer may see.
    pub history: Option<(NaiveDate, NaiveDate)>,
    /// The period's own days. For all time, those of the history.
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl ShownPeriod {
    /// `default` is given the day of the last listen.
    pub async fn load(
        app: &App,
        viewer: &Viewer,
        query: &PeriodQuery,
        default: fn(NaiveDate) -> Period,
    ) -> PageResult<Self> {
        let chosen = query.chosen(viewer)?;
        let ends =
            app.store.first_and_last_listen(viewer.account.id, viewer.span(Period::All)).await?;
        let history = ends.map(|(first, last)| (viewer.day_of(first), viewer.day_of(last)));
        let whole = history.unwrap_or((viewer.last_day(), viewer.last_day()));
        let period = chosen.unwrap_or_else(|| default(whole.1));
        let (first, last) = viewer.in_days(period).days().unwrap_or(whole);
        Ok(Self { period, span: viewer.span(period), history, first, last })
    }

    pub fn title(&self) -> String {
        self.period.title()
    }

    pub fn days(&self) -> i64 {
        (self.last - self.first).num_days() + 1
    }

    /// The period's last day that is not after the last listen.
    pub fn latest_day(&self) -> NaiveDate {
        self.history.map_or(self.last, |(_, last)| last.clamp(self.first, self.last))
    }

    /// Whether anything was heard before it, without which all is new and nothing rises.
    pub fn has_a_past(&self) -> bool {
        self.history.is_some_and(|(first, _)| first < self.first)
    }

    /// The period of the same length just before.
    pub fn previous(&self) -> Option<Period> {
        self.beside(self.first - Days::new(1), self.first - Days::new(self.days().unsigned_abs()))
    }

    pub fn next(&self) -> Option<Period> {
        self.beside(self.last + Days::new(1), self.last + Days::new(self.days().unsigned_abs()))
    }

    fn beside(&self, nearest: NaiveDate, furthest: NaiveDate) -> Option<Period> {
        Some(match self.period {
            Period::All => return None,
            Period::Year(_) => Period::year_of(nearest),
            Period::Month(_) => Period::month_of(nearest),
            Period::Week(_) => Period::week_of(nearest),
            _ => Period::of_days(nearest.min(furthest), nearest.max(furthest)),
        })
    }

    /// Days, months or years that together hold the period's listens from the day `since` on.
    pub fn parts(&self, viewer: &Viewer, since: NaiveDate) -> Vec<Period> {
        // The ends of a number of days would be parts of months, down to a single day.
        let has_partial_months =
            matches!(self.period, Period::LastDays(_)) && !viewer.sees_history();
        if self.history.is_none() || has_partial_months {
            return vec![self.period];
        }
        let (mut first, mut last) = (self.first, self.last);
        if self.period == Period::All || self.days() > MOST_DAYS_AS_MONTHS {
            // At least a year is shown, so that a short history still has a shape.
            last = self.latest_day();
            first = since.max(first).min(last - Months::new(11));
        }
        let part_of: fn(NaiveDate) -> Period = match (last - first).num_days() + 1 {
            ..=MOST_DAYS_AS_DAYS if !viewer.sees_history() => return vec![self.period],
            ..=MOST_DAYS_AS_DAYS => Period::Day,
            days if days <= MOST_DAYS_AS_MONTHS => Period::month_of,
            _ => Period::year_of,
        };
        let days = |day| part_of(day).days().unwrap_or((day, day));
        let parts =
            std::iter::successors(Some(days(first)), |(_, end)| Some(days(*end + Days::new(1))));
        let parts = parts.take_while(|(start, _)| *start <= last);
        let within = |(start, end): (NaiveDate, NaiveDate)| match self.period {
            Period::All => Some(Period::of_days(start, end)),
            _ => (end >= self.first)
                .then(|| Period::of_days(start.max(self.first), end.min(self.last))),
        };
        parts.filter_map(within).collect()
    }
}
