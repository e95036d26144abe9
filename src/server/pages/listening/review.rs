//! A year in review.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use chrono::{Datelike, NaiveDate};

use super::activity::Activity;
use super::bars::{self, Bar};
use super::overview::{Figure, Overview};
use super::period::{PeriodQuery, ShownPeriod};
use super::picker::PeriodPicker;
use super::preview::Preview;
use super::top_lists::{Order, TopList, TopRow, top_rows};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::server::pages::viewer::Viewer;
use crate::store::{Chart, Ranking};
use crate::words::Count;

#[derive(Template)]
#[template(path = "pages/listening/review.html")]
struct ReviewPage {
    picker: PeriodPicker,
    is_over: bool,
    overview: Overview,
    discoveries: Option<TopList>,
    bars: Vec<Bar>,
    /// Each month's name and page, and its top artist.
    months: Vec<(String, Link, TopRow)>,
    records: Vec<Figure>,
    activity: Option<Activity>,
    public_url: String,
    viewer: Viewer,
}

pub async fn show(
    State(app): State<App>,
    viewer: Viewer,
    Query(when): Query<PeriodQuery>,
) -> PageResult {
    let shown = ShownPeriod::load(&app, &viewer, &when, Period::year_of).await?;
    if !matches!(shown.period, Period::Year(_)) {
        return Err(bad_request("a review is of a year, such as 2025"));
    }
    let mut discoveries = None;
    if shown.has_a_past() {
        discoveries =
            Some(TopList::load(&app, &viewer, &shown, Order::New, Kind::Artists, 0..6).await?);
    }
    let (bars, activity) = (
        bars::of_account(&app, &viewer, &shown).await?,
        Activity::load(&app, &viewer, &shown).await?,
    );
    let overview = Overview::load(&app, &viewer, &shown, 5, 6).await?;
    let title = format!("{} {} in review", viewer.whose(), shown.title());
    let viewer = viewer.with_preview(|it| Preview::of_overview(it, title, &overview, shown.period));
    page(ReviewPage {
        picker: PeriodPicker::new(&viewer, &shown),
        is_over: shown.last < viewer.day_of(viewer.now),
        overview,
        discoveries: discoveries.filter(|list| !list.rows.is_empty()),
        months: artists_of_the_months(&app, &viewer, &shown).await?,
        records: records(&viewer, &bars, activity.as_ref()),
        public_url: viewer.public_url(&Link::to("review").with("year", shown.first.year())),
        bars,
        activity,
        viewer,
    })
}

async fn artists_of_the_months(
    app: &App,
    viewer: &Viewer,
    year: &ShownPeriod,
) -> PageResult<Vec<(String, Link, TopRow)>> {
    let (mut months, mut artists) = (Vec::new(), Vec::new());
    for month in year.parts(viewer, year.first) {
        let chart =
            Chart { account: viewer.account.id, kind: Kind::Artists, span: viewer.span(month) };
        if let Some(artist) = app.store.top(chart, Ranking::MostPlayed, 1, 0).await?.pop() {
            months.push(month);
            artists.push(artist);
        }
    }
    let rows = top_rows(app, viewer, year, Kind::Artists, artists).await?;
    let months = months.into_iter().zip(rows).map(|(month, row)| {
        let name = month.days().unwrap_or_default().0.format("%B").to_string();
        (name, viewer.link("charts").with("period", month), row)
    });
    Ok(months.collect())
}

fn records(viewer: &Viewer, months: &[Bar], activity: Option<&Activity>) -> Vec<Figure> {
    let figure = |value: String, label: &str, note: String, link| Figure {
        value,
        label: label.to_owned(),
        note: Some(note),
        link,
    };
    let highest = |bars: &[Bar], label| {
        let bar = bars.iter().rev().max_by_key(|bar| bar.listens)?;
        Some(figure(bar.title.clone(), label, bar.listens.of("listen"), bar.link.clone()))
    };
    let mut records = vec![highest(months, "the busiest month")];
    if let Some(Activity { by_day, hours, .. }) = activity {
        let busiest =
            by_day.iter().rev().max_by_key(|(_, listens)| **listens).map(|(day, listens)| {
                let link = viewer.history_link(Period::Day(*day));
                figure(
                    day.format("%-d %B").to_string(),
                    "the busiest day",
                    Count(*listens).of("listen"),
                    link,
                )
            });
        let streak = longest_streak(by_day).map(|(first, last)| {
            let (days, period) =
                (Count((last - first).num_days() + 1), Period::of_days(first, last));
            figure(
                days.of("day"),
                "the longest streak",
                period.title(),
                viewer.history_link(period),
            )
        });
        records.extend([busiest, highest(hours, "the favourite hour"), streak]);
    }
    records.into_iter().flatten().collect()
}

fn longest_streak(by_day: &BTreeMap<NaiveDate, i64>) -> Option<(NaiveDate, NaiveDate)> {
    let days: Vec<_> = by_day.keys().copied().collect();
    let streak =
        days.chunk_by(|a, b| a.succ_opt() == Some(*b)).rev().max_by_key(|streak| streak.len())?;
    Some((*streak.first()?, *streak.last()?))
}
