//! Any period: its figures, its tops, what is new or rising, and when the listening happened.

use askama::Template;
use axum::extract::State;

use super::activity::Activity;
use super::bars::{self, Bar};
use super::overview::Overview;
use super::period::{PeriodQuery, ShownPeriod};
use super::picker::PeriodPicker;
use super::preview::Preview;
use super::top_lists::{Order, TopList};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::App;
use crate::server::http::extract::Query;

use crate::server::pages::reply::{PageResult, page};
use crate::server::pages::viewer::Viewer;

#[derive(Template)]
#[template(path = "pages/listening/charts.html")]
struct ChartsPage {
    picker: PeriodPicker,
    overview: Overview,
    changes: Vec<TopList>,
    bars: Vec<Bar>,
    activity: Option<Activity>,
    viewer: Viewer,
}

pub async fn show(
    State(app): State<App>,
    viewer: Viewer,
    Query(when): Query<PeriodQuery>,
) -> PageResult {
    let shown = ShownPeriod::load(&app, &viewer, &when, |_| Period::All).await?;
    let mut changes = Vec::new();
    for order in [Order::New, Order::Rising].into_iter().filter(|_| shown.has_a_past()) {
        changes.push(TopList::load(&app, &viewer, &shown, order, Kind::Artists, 0..5).await?);
    }
    changes.retain(|list| !list.rows.is_empty());
    // A month's calendar says what its bars would.
    let is_month = matches!(shown.period, Period::Month(_));
    let overview = Overview::load(&app, &viewer, &shown, 10, 12).await?;
    let title = format!("{} charts", viewer.whose());
    let viewer = viewer.with_preview(|it| Preview::of_overview(it, title, &overview, shown.period));
    page(ChartsPage {
        picker: PeriodPicker::new(&viewer, &shown),
        overview,
        changes,
        bars: if is_month { Vec::new() } else { bars::of_account(&app, &viewer, &shown).await? },
        activity: Activity::load(&app, &viewer, &shown).await?,
        viewer,
    })
}
