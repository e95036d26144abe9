//! A period's figures and tops.

use super::period::ShownPeriod;
use super::top_lists::{Order, TopList, ranking_link};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::App;
use crate::server::pages::link::Link;
use crate::server::pages::reply::PageResult;
use crate::server::pages::viewer::Viewer;
use crate::words::{Count, noun};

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
                Period::Year(_) => format!("{before} in {}", previous.title()),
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
            value: Count(heard).to_string(),
            label: format!("{}{}", noun(kind), Count(heard).plural()),
            note: (shown.has_a_past() && new > 0).then(|| format!("{} new", Count(new))),
            link: Some(ranking_link(viewer, shown.period, Order::Top, kind)),
        });
        let top = |kind, rows| TopList::load(app, viewer, shown, Order::Top, kind, 0..rows);
        Ok(Self {
            listens,
            figures: [all].into_iter().chain(kinds).collect(),
            artists: top(Kind::Artists, rows).await?,
            albums: top(Kind::Albums, albums).await?,
            tracks: top(Kind::Tracks, rows).await?,
        })
    }
}
