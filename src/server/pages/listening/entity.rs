//! The page of an artist, an album or a track.

use askama::Template;
use axum::extract::State;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::bars::{self, Bar};
use super::history::link_to_listen;
use super::loves::is_loved;
use super::overview::Figure;
use super::period::{PeriodQuery, ShownPeriod};
use super::picker::PeriodPicker;
use super::preview::Preview;
use super::songs::{Listen, listens};
use super::top_lists::{Order, TopList, TopRow, page_of, ranking_link, top_rows};
use crate::catalog::{EntityId, Kind};
use crate::model::Period;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, not_found, page};
use crate::server::pages::viewer::Viewer;
use crate::store::{Entity, ListenFilter, PlayPosition, Ranked, Side};
use crate::words::{Count, noun};

const RECENT_LISTENS: u32 = 5;

/// How many albums and tracks are listed at first, and when all are asked for.
const SOME_ALBUMS: u32 = 12;
const SOME_TRACKS: u32 = 30;
const ALL_ROWS: u32 = 1000;

#[derive(Deserialize)]
pub struct Which {
    id: EntityId,
    #[serde(default)]
    all: bool,
}

#[derive(Template)]
#[template(path = "pages/listening/entity.html")]
struct EntityPage {
    id: EntityId,
    kind: Kind,
    subject: TopRow,
    is_loved: bool,
    figures: Vec<Figure>,
    picker: PeriodPicker,
    bars: Vec<Bar>,
    albums: TopList,
    tracks: TopList,
    recent: Vec<Listen>,
    viewer: Viewer,
}

pub async fn show(
    kind: Kind,
    State(app): State<App>,
    viewer: Viewer,
    Query(when): Query<PeriodQuery>,
    Query(Which { id, all }): Query<Which>,
) -> PageResult {
    let (store, account) = (&app.store, viewer.account.id);
    let is_visible =
        |it: &Entity| viewer.signed_in.is_some() || viewer.span(Period::All).contains(it.first_at);
    let missing = || {
        not_found(format!("this {} has no listens; it may have been renamed or hidden", noun(kind)))
    };
    let entity = store.entity(account, kind, id).await?.filter(is_visible).ok_or_else(missing)?;
    let shown = ShownPeriod::load(&app, &viewer, &when, |_| Period::All).await?;
    let parts = shown.parts(&viewer, viewer.day_of(entity.first_at));
    let spans: Vec<_> = parts.iter().map(|part| viewer.span(*part)).collect();
    let (most_albums, most_tracks) =
        if all { (ALL_ROWS, ALL_ROWS) } else { (SOME_ALBUMS, SOME_TRACKS) };
    let found = store.entity_listens(account, &entity, shown.span, &spans, most_tracks + 1).await?;

    let Entity { id, name, artist, first_at, .. } = entity;
    let itself = Ranked { id, name, artist, first_at, plays: found.in_each.iter().sum() };
    let subject = top_rows(&app, &viewer, &shown, kind, vec![itself]).await?.remove(0);
    let mut figures = vec![Figure {
        value: subject.listens.to_string(),
        label: format!("listen{}", subject.listens.plural()),
        note: None,
        link: subject.history.clone(),
    }];
    figures.extend((subject.listens.0 > 0).then(|| Figure {
        value: format!("No. {}", Count(found.rank)),
        label: format!("among {}s", noun(kind)),
        note: None,
        link: Some(
            ranking_link(&viewer, shown.period, Order::Top, kind).with("page", page_of(found.rank)),
        ),
    }));
    figures.push(day_figure(&viewer, "first heard", first_at));
    figures.extend(found.last_at.map(|last_at| day_figure(&viewer, "last heard", last_at)));

    let contents = async |other: Kind, heading: &str, mut ranked: Vec<Ranked>, most: u32| {
        ranked.retain(|_| other != kind);
        let more = (!all && ranked.len() > most as usize).then(|| viewer.here.with("all", true));
        ranked.truncate(most as usize);
        let mut rows = top_rows(&app, &viewer, &shown, other, ranked).await?;
        for row in &mut rows {
            row.history = row.history.take().map(|link| link.with(noun(kind), id));
        }
        PageResult::Ok(TopList { heading: heading.to_owned(), rows, start: 1, sign: "", more })
    };
    let albums_heading = if kind == Kind::Tracks { "Heard on" } else { "Albums" };
    let mut recent = Vec::new();
    if viewer.sees_history() {
        let filter = ListenFilter {
            span: shown.span,
            entities: vec![(kind, id)],
            ..ListenFilter::default()
        };
        let newest = Side::Before(PlayPosition::at(shown.span.end));
        recent = store.browse_listens(account, &filter, newest, RECENT_LISTENS).await?.listens;
    }
    page(EntityPage {
        is_loved: kind == Kind::Tracks
            && viewer.sees_history()
            && is_loved(&app, &viewer, id).await?,
        picker: PeriodPicker::new(&viewer, &shown),
        bars: bars::over_time(
            &parts,
            &found.in_each,
            &viewer.entity_link(kind, id),
            subject.history.as_ref(),
            &viewer,
        ),
        albums: contents(Kind::Albums, albums_heading, found.albums, most_albums).await?,
        tracks: contents(Kind::Tracks, "Tracks", found.tracks, most_tracks).await?,
        recent: listens(&app, &viewer, recent).await?,
        id,
        kind,
        viewer: viewer.with_preview(|it| Preview::of_subject(it, &subject, shown.period)),
        subject,
        figures,
    })
}

/// A visitor who may not see the history learns only the month.
fn day_figure(viewer: &Viewer, label: &str, time: DateTime<Utc>) -> Figure {
    let day = viewer.day_of(time);
    let (value, link): (String, Link) = match link_to_listen(viewer, time) {
        Some(link) => (day.format("%-d %b %Y").to_string(), link),
        None => (
            Period::month_of(day).title(),
            viewer.link("charts").with("period", Period::month_of(day)),
        ),
    };
    Figure { value, label: label.to_owned(), note: None, link: Some(link) }
}
