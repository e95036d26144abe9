//! The loved tracks, and loving one from its page.

use askama::Template;
use axum::extract::State;
use chrono::DateTime;
use chrono_tz::Tz;
use serde::Deserialize;
use uuid::Uuid;

use super::preview::Preview;
use super::songs::{Song, songs};
use crate::catalog::{EntityId, Kind};
use crate::model::{Love, Score, Span, Track};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::server::pages::viewer::Viewer;
use crate::store::Writer;
use crate::words::Count;

const PAGE_ROWS: u32 = 100;

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    skip: u32,
}

struct Row {
    id: Uuid,
    at: DateTime<Tz>,
    song: Song,
}

#[derive(Template)]
#[template(path = "pages/listening/loves.html")]
struct LovesPage {
    viewer: Viewer,
    total: Count,
    /// How many came as a recording's id that no play has.
    unnamed: Count,
    rows: Vec<Row>,
    skip: u32,
    more_follow: bool,
}

pub async fn show(
    State(app): State<App>,
    viewer: Viewer,
    Query(Place { skip }): Query<Place>,
) -> PageResult {
    // A track is mostly loved while it plays, so the list tells as much as the history does.
    if !viewer.sees_history() {
        return Err(not_found("the loved tracks are private"));
    }
    let loves = app.store.named_loves(&viewer.account).await?;
    let shown: Vec<_> = loves.loved_tracks().skip(skip as usize).take(PAGE_ROWS as usize).collect();
    let songs = songs(&app, &viewer, shown.iter().map(|love| love.track()).collect()).await?;
    let row = |(love, song): (&Love, _)| Row {
        id: love.id,
        at: love.changed_at.with_timezone(&viewer.time_zone()),
        song,
    };
    let total = loves.loved_tracks().count();
    let title = format!("{} loved tracks", viewer.whose());
    page(LovesPage {
        rows: shown.into_iter().zip(songs).map(row).collect(),
        total: Count::from(total),
        unnamed: Count::from(loves.listed().filter(|it| it.score == Score::Loved).count() - total),
        skip,
        more_follow: total > skip as usize + PAGE_ROWS as usize,
        viewer: viewer.with_preview(|it| Preview::new(it, title, Count::from(total).of("track"))),
    })
}

pub(super) async fn is_loved(app: &App, viewer: &Viewer, id: EntityId) -> PageResult<bool> {
    let loves = app.store.named_loves(&viewer.account).await?;
    Ok(sample(app, viewer, id).await?.is_some_and(|track| loves.has(&track)))
}

async fn sample(app: &App, viewer: &Viewer, id: EntityId) -> PageResult<Option<Track>> {
    Ok(app.store.sample_tracks(viewer.account.id, &[id], Span::ALL.end).await?.remove(&id))
}

/// A track's page names the track. The list names the love, whose track may have no page.
#[derive(Deserialize)]
pub struct Choice {
    track: Option<EntityId>,
    love: Option<Uuid>,
    score: Score,
}

pub async fn set(app: App, session: Session, choice: Choice) -> PageResult<Outcome> {
    let account = &session.account;
    let (track, back) = match choice {
        Choice { track: Some(id), .. } => {
            (sample(&app, &session, id).await?, session.entity_link(Kind::Tracks, id))
        }
        Choice { love, .. } => {
            let loves = app.store.loves(account).await?;
            (love.and_then(|id| loves.with_id(id)).map(Love::track), session.link("loves"))
        }
    };
    let track = track.ok_or_else(|| not_found("that track has been renamed or hidden"))?;
    let now = if choice.score == Score::Loved { "now" } else { "no longer" };
    let notice = Notice::new(format!("“{}” is {now} among your loved tracks.", track.title));
    let love = Love::of_track(track, choice.score).map_err(bad_request)?;
    app.store.set_love(Writer::owner(account.id), account, &love).await?;
    Ok(notice.on(back))
}
