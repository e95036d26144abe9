//! Top lists, the calendar and the chart by hour.

use askama::Template;
use axum::extract::State;
use chrono::{Datelike, Utc};
use serde::Deserialize;

use super::calendar::{Calendar, plays_by_hour};
use super::reply::{PageResult, page};
use super::session::Session;
use crate::catalog::Kind;
use crate::model::{Period, Span};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::store::Ranked;

const TOP_ROWS: u32 = 10;

const PERIODS: [(&str, &str); 4] =
    [("7d", "7 days"), ("30d", "30 days"), ("365d", "365 days"), ("all", "All time")];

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
    period_name: String,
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
    let span = period.span(now, time_zone);

    let mut tops = Vec::new();
    for (heading, kind) in
        [("Artists", Kind::Artists), ("Albums", Kind::Albums), ("Tracks", Kind::Tracks)]
    {
        tops.push((heading, store.top(account, kind, span, TOP_ROWS, 0).await?));
    }
    let all_quarters = store.listens_by_quarter_hour(account, Span::so_far(now)).await?;
    let hours = match period {
        Period::All => plays_by_hour(&all_quarters, time_zone),
        _ => plays_by_hour(&store.listens_by_quarter_hour(account, span).await?, time_zone),
    };
    page(ChartsPage {
        session,
        period_name: period.to_string(),
        tops,
        hours,
        busiest_hour: hours.into_iter().fold(1, i64::max),
        plays: hours.iter().sum(),
        calendar: Calendar::new(&all_quarters, now.with_timezone(&time_zone), year.map(i32::from)),
    })
}
