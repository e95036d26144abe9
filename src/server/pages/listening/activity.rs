//! When the listening happened: by day and by hour, on the account's own clock.

use std::collections::BTreeMap;

use chrono::{DateTime, Months, NaiveDate, TimeDelta, Timelike, Utc};
use chrono_tz::Tz;

use super::bars::{self, Bar};
use super::calendar::{self, Month};
use super::period::ShownPeriod;
use crate::model::{Period, Span};
use crate::server::App;
use crate::server::pages::reply::PageResult;
use crate::server::pages::viewer::Viewer;
use crate::words::Count;

/// Days and hours are counted from the listens themselves, so a longer period shows its last twelve months.
pub const MOST_DAYS: i64 = 366;

const QUARTER_HOUR: TimeDelta = TimeDelta::minutes(15);

pub struct Activity {
    /// What it covers, if that is not the whole period.
    part: Option<String>,
    pub by_day: BTreeMap<NaiveDate, i64>,
    pub months: Vec<Month>,
    pub hours: Vec<Bar>,
}

impl Activity {
    pub fn heading(&self, subject: &str) -> String {
        self.part.as_ref().map_or_else(|| subject.to_owned(), |part| format!("{subject}, {part}"))
    }

    /// `None` for a visitor who may see no figure for a day or an hour.
    pub async fn load(app: &App, viewer: &Viewer, shown: &ShownPeriod) -> PageResult<Option<Self>> {
        if !viewer.sees_history() {
            return Ok(None);
        }
        let mut days = (shown.first, shown.last);
        if shown.days() > MOST_DAYS {
            let month = Period::month_of(shown.latest_day()).days().unwrap_or(days);
            days = ((month.0 - Months::new(11)).max(days.0), month.1.min(days.1));
        }
        let period = Period::of_days(days.0, days.1);
        let (mut by_day, mut by_hour) = (BTreeMap::new(), [0; 24]);
        for (start, listens) in
            app.store.listens_by_quarter_hour(viewer.account.id, viewer.span(period)).await?
        {
            let start = start.with_timezone(&viewer.time_zone());
            *by_day.entry(start.date_naive()).or_default() += listens;
            by_hour[start.hour() as usize] += listens;
        }
        let hours = by_hour.iter().enumerate().map(|(hour, listens)| Bar {
            label: format!("{hour:02}"),
            title: format!("{hour:02}:00"),
            listens: Count(*listens),
            height: bars::height(*listens, &by_hour),
            link: viewer
                .history_link(period)
                .filter(|_| *listens > 0)
                .map(|link| link.with("hour", hour)),
            closer: None,
        });
        let has_calendar = shown.period == Period::All || shown.days() >= 28;
        Ok(Some(Self {
            part: (days != (shown.first, shown.last)).then(|| period.title()),
            months: if has_calendar { calendar::months(viewer, days, &by_day) } else { Vec::new() },
            hours: hours.collect(),
            by_day,
        }))
    }
}

/// The stretches of a span in which the clock shows this hour. The span must begin on a quarter hour.
pub fn spans_of_hour(span: Span, hour: u32, time_zone: Tz) -> Vec<Span> {
    let quarters = std::iter::successors(Some(span.start), |start| Some(*start + QUARTER_HOUR));
    let quarters: Vec<DateTime<Utc>> = quarters
        .take_while(|start| *start < span.end)
        .filter(|start| start.with_timezone(&time_zone).hour() == hour)
        .collect();
    let runs = quarters.chunk_by(|a, b| *a + QUARTER_HOUR == *b);
    runs.map(|run| Span { start: run[0], end: run[run.len() - 1] + QUARTER_HOUR }).collect()
}
