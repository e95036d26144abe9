//! Any period: its figures, its tops, what is new or rising, and when the listening happened.

use askama::Template;
use axum::extract::State;

use super::activity::Activity;
use super::bars::Bar;
use super::period::{PeriodPicker, PeriodQuery, ShownPeriod, title};
use super::top_lists::{Order, TopList, ranking_link};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, page};
use crate::server::pages::viewer::Viewer;
use crate::server::pages::words::{Count, noun};

/// One large figure, with what it counts.
pub struct Figure {
    pub value: String,
    pub label: String,
    pub note: Option<String>,
    pub link: Option<Link>,
}

/// What the home page, the charts and a year in review all begin with.
pub struct Overview {
    pub listens: Count,
    pub figures: Vec<Figure>,
    pub artists: TopList,
    pub albums: TopList,
    pub tracks: TopList,
}

impl Overview {
    pub fn lists(&self) -> [&TopList; 3] {
        [&self.artists, &self.albums, &self.tracks]
    }

    pub async fn load(
        app: &App,
        viewer: &Viewer,
        shown: &ShownPeriod,
        rows: u32,
        albums: u32,
    ) -> PageResult<Self> {
        let summary = app.store.summary(viewer.account.id, shown.span).await?;
        let listens = Count(summary.listens);
        let mut note = None;
        if let Some(previous) = shown.previous().filter(|_| shown.has_a_past()) {
            let before =
                Count(app.store.count_listens(viewer.account.id, viewer.span(previous)).await?);
            note = Some(match previous {
                Period::Year(_) => format!("{before} in {}", title(previous)),
                Period::Month(first) => format!("{before} in {}", first.format("%B")),
                Period::Week(_) => format!("{before} the week before"),
                Period::Day(_) => format!("{before} the day before"),
                _ => format!("{before} in the {} days before", shown.days()),
            });
        }
        let label = format!("listen{}", listens.plural());
        let all = Figure {
            value: listens.to_string(),
            label,
            note,
            link: viewer.history_link(shown.period),
        };
        let kinds = [
            (Kind::Artists, summary.artists, summary.new_artists),
            (Kind::Albums, summary.albums, summary.new_albums),
            (Kind::Tracks, summary.tracks, summary.new_tracks),
        ];
        let kinds = kinds.map(|(kind, heard, new)| Figure {
            value: Count::from(heard).to_string(),
            label: format!("{}{}", noun(kind), Count::from(heard).plural()),
            note: (shown.has_a_past() && new > 0).then(|| format!("{} new", Count(new))),
            link: Some(ranking_link(viewer, shown.period, Order::Top, kind)),
        });
        let top = |kind, rows| shown.top_list(app, viewer, (Order::Top, kind), (0, rows));
        Ok(Self {
            listens,
            figures: [all].into_iter().chain(kinds).collect(),
            artists: top(Kind::Artists, rows).await?,
            albums: top(Kind::Albums, albums).await?,
            tracks: top(Kind::Tracks, rows).await?,
        })
    }
}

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
        changes.push(shown.top_list(&app, &viewer, (order, Kind::Artists), (0, 5)).await?);
    }
    changes.retain(|list| !list.rows.is_empty());
    // A month's calendar says what its bars would.
    let is_month = matches!(shown.period, Period::Month(_));
    page(ChartsPage {
        picker: shown.picker(&viewer),
        overview: Overview::load(&app, &viewer, &shown, 10, 12).await?,
        changes,
        bars: if is_month { Vec::new() } else { shown.bars(&app, &viewer).await? },
        activity: Activity::load(&app, &viewer, &shown).await?,
        viewer,
    })
}
