//! Ranked artists, albums and tracks: the lists that other pages show the top of, and their own page.

use std::num::NonZeroU16;
use std::ops::Range;

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::Deserialize;

use super::period::{PeriodQuery, ShownPeriod};
use super::picker::{Choice, PeriodPicker};
use super::preview::Preview;
use super::songs::{Linker, Name, Picture, cover_links};
use crate::catalog::{Kind, artist_pieces};
use crate::model::{Period, Spelling, Track};
use crate::server::App;
use crate::server::card::top::TopRequest;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, page};
use crate::server::pages::viewer::Viewer;
use crate::store::{Chart, Ranked, Ranking};
use crate::words::{Count, noun};

const PAGE_ROWS: u32 = 50;
const PICTURE_WIDTH: u32 = 600;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Top,
    New,
    Rising,
}

pub struct TopList {
    pub heading: String,
    pub rows: Vec<TopRow>,
    /// The number of the first row, from 1.
    pub start: u32,
    /// What a rising row's figure begins with.
    pub sign: &'static str,
    /// The page that has the rest.
    pub more: Option<Link>,
}

pub struct TopRow {
    pub kind: &'static str,
    pub name: String,
    pub link: Link,
    pub artists: Vec<Name>,
    pub picture: Picture,
    pub listens: Count,
    pub history: Option<Link>,
    pub is_new: bool,
}

impl Order {
    fn name(self) -> &'static str {
        match self {
            Self::Top => "Top",
            Self::New => "New",
            Self::Rising => "Rising",
        }
    }
}

impl TopList {
    /// Takes the rows with these places, counted from 0.
    pub async fn load(
        app: &App,
        viewer: &Viewer,
        shown: &ShownPeriod,
        order: Order,
        kind: Kind,
        places: Range<u32>,
    ) -> PageResult<Self> {
        let (skip, limit) = (places.start, places.end - places.start);
        let ranking = match (order, shown.previous()) {
            (Order::Rising, Some(previous)) => Ranking::Rising(viewer.span(previous)),
            (Order::New, _) => Ranking::New,
            _ => Ranking::MostPlayed,
        };
        let chart = Chart { account: viewer.account.id, kind, span: shown.span };
        let mut ranked = app.store.top(chart, ranking, limit + 1, skip).await?;
        let has_more = ranked.len() > limit as usize;
        ranked.truncate(limit as usize);
        let mut rows = top_rows(app, viewer, shown, kind, ranked).await?;
        rows.iter_mut().for_each(|row| row.is_new &= order == Order::Top);
        Ok(Self {
            heading: format!("{} {}s", order.name(), noun(kind)),
            rows,
            start: skip + 1,
            sign: if matches!(ranking, Ranking::Rising(_)) { "+" } else { "" },
            more: has_more.then(|| ranking_link(viewer, shown.period, order, kind)),
        })
    }
    /// What a row's bar is measured against.
    pub fn most(&self) -> i64 {
        self.rows.first().map_or(1, |row| row.listens.0)
    }
}

/// The page of a full list that has this place.
pub fn page_of(rank: i64) -> u64 {
    rank.unsigned_abs().div_ceil(PAGE_ROWS.into())
}

pub fn ranking_link(viewer: &Viewer, period: Period, order: Order, kind: Kind) -> Link {
    let order = if order == Order::Top { String::new() } else { order.name().to_lowercase() };
    viewer
        .link("ranking")
        .with("kind", format!("{}s", noun(kind)))
        .with("order", order)
        .with("period", period)
}

pub async fn top_rows(
    app: &App,
    viewer: &Viewer,
    shown: &ShownPeriod,
    kind: Kind,
    ranked: Vec<Ranked>,
) -> PageResult<Vec<TopRow>> {
    if ranked.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<_> = ranked.iter().map(|row| row.id).collect();
    let samples = app.store.sample_tracks(viewer.account.id, &ids, shown.span.end).await?;
    let nothing = Track::default();
    let samples: Vec<_> = ids.iter().map(|id| samples.get(id).unwrap_or(&nothing)).collect();
    let credits: Vec<_> =
        ranked.iter().zip(&samples).map(|(row, sample)| credit(kind, row, sample)).collect();
    let artists =
        credits.iter().flatten().flat_map(artist_pieces).filter_map(|(_, id)| id).collect();
    let linker = Linker::load(app, viewer, artists).await?;
    let covers = cover_links(app, viewer, &samples).await?;
    let rows = ranked.into_iter().zip(credits).zip(covers).map(|((row, credit), covers)| TopRow {
        kind: noun(kind),
        link: viewer.entity_link(kind, row.id),
        artists: credit.map(|spelling| linker.artists(&spelling)).unwrap_or_default(),
        picture: Picture::new(covers, Some(row.id), &row.name),
        listens: Count(row.plays),
        history: viewer.history_link(shown.period).map(|link| link.with(noun(kind), row.id)),
        is_new: shown.has_a_past() && row.first_at >= shown.span.start,
        name: row.name,
    });
    Ok(rows.collect())
}

/// Who an album or a track is by. A track's list of artists is known only from one of its listens.
fn credit(kind: Kind, row: &Ranked, sample: &Track) -> Option<Spelling> {
    let artist = row.artist.clone()?;
    let artists =
        sample.details.artists.clone().filter(|_| kind == Kind::Tracks || sample.artist == artist);
    Some(Spelling { artist, artists, ..Spelling::default() })
}

#[derive(Deserialize)]
pub struct Which {
    kind: Option<Kind>,
    #[serde(default)]
    order: Order,
    page: Option<NonZeroU16>,
}

#[derive(Template)]
#[template(path = "pages/listening/ranking.html")]
struct RankingPage {
    picker: PeriodPicker,
    kinds: [Choice; 3],
    orders: Vec<Choice>,
    list: TopList,
    /// The top of the list as a grid of covers.
    picture: Option<Link>,
    page: u32,
    viewer: Viewer,
}

pub async fn show(
    State(app): State<App>,
    viewer: Viewer,
    Query(when): Query<PeriodQuery>,
    Query(Which { kind, order, page: number }): Query<Which>,
) -> PageResult {
    let shown = ShownPeriod::load(&app, &viewer, &when, |_| Period::All).await?;
    let (kind, number) =
        (kind.unwrap_or(Kind::Artists), number.map_or(1, |it| u32::from(it.get())));
    let order = if shown.has_a_past() { order } else { Order::Top };
    let choice = |label: String, other_order, other_kind| Choice {
        label,
        link: ranking_link(&viewer, shown.period, other_order, other_kind),
        is_current: (other_order, other_kind) == (order, kind),
    };
    let orders = [Order::Top, Order::New, Order::Rising].into_iter().filter(|_| shown.has_a_past());
    let places = (number - 1) * PAGE_ROWS..number * PAGE_ROWS;
    let list = TopList::load(&app, &viewer, &shown, order, kind, places).await?;
    let picture = (viewer.link("top.svg").with("kind", format!("{}s", noun(kind))))
        .with("period", viewer.for_a_card(shown.period))
        .with("layout", "grid")
        .with("width", PICTURE_WIDTH);
    page(RankingPage {
        picker: PeriodPicker::new(&viewer, &shown),
        kinds: Kind::ALL.map(|kind| choice(format!("{}s", noun(kind)), order, kind)),
        orders: orders.map(|order| choice(order.name().to_owned(), order, kind)).collect(),
        picture: (order == Order::Top && !list.rows.is_empty()).then_some(picture),
        page: number,
        viewer: viewer.with_preview(|it| Preview::of_list(it, &list, shown.period)),
        list,
    })
}

/// The chart as its owner sees it, so that a private one can be saved too.
pub async fn picture(
    State(app): State<App>,
    session: Session,
    headers: HeaderMap,
    request: TopRequest,
) -> PageResult {
    Ok(request.private_svg(&app, &session.account, &headers).await?)
}
