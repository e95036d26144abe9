//! Top lists, the calendar and the chart by hour.

use askama::Template;
use axum::extract::State;
use chrono::{Datelike, Utc};
use serde::Deserialize;

use super::calendar::{Calendar, plays_by_hour};
use super::reply::{PageResult, page};
use super::session::Session;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::store::{Period, Ranked, Span, TopKind};

const TOP_ROWS: u32 = 10;

const PERIODS: [(Period, &str, &str); 4] = [
    (Period::Week, "7d", "7 days"),
    (Period::Month, "30d", "30 days"),
    (Period::Year, "365d", "365 days"),
    (Period::All, "all", "All time"),
];

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    period: Period,
    year: Option<i16>,
}

#[derive(Template)]
#[template(path = "pages/charts.html")]
struct ChartsPage {
    session: Session,
    period_name: &'static str,
    tops: Vec<(&'static str, Vec<Ranked>)>,
    hours: [i64; 24],
    busiest_hour: i64,
    plays: i64,
    calendar: Calendar,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Choice { period, year }): Query<Choice>,
) -> PageResult {
    let (store, account, time_zone) = (&app.store, session.account.id, session.account.time_zone.0);
    let now = Utc::now();
    let span = period.span(now);

    let mut tops = Vec::new();
    for (heading, kind) in
        [("Artists", TopKind::Artists), ("Albums", TopKind::Albums), ("Tracks", TopKind::Tracks)]
    {
        tops.push((heading, store.top(account, kind, span, TOP_ROWS).await?));
    }
    let all_quarters = store.plays_by_quarter_hour(account, Span::ALL).await?;
    let hours = match period {
        Period::All => plays_by_hour(&all_quarters, time_zone),
        _ => plays_by_hour(&store.plays_by_quarter_hour(account, span).await?, time_zone),
    };
    page(ChartsPage {
        session,
        period_name: PERIODS
            .iter()
            .find(|(listed, ..)| *listed == period)
            .map_or("all", |(_, name, _)| name),
        tops,
        hours,
        busiest_hour: hours.into_iter().fold(1, i64::max),
        plays: hours.iter().sum(),
        calendar: Calendar::new(&all_quarters, now.with_timezone(&time_zone), year.map(i32::from)),
    })
}
