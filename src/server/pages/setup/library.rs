//! The play counts that a music library has reported.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use crate::model::{SongStat, Track};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::listening::{Song, songs};
use crate::server::pages::reply::{PageResult, page};
use crate::words::Count;

const PAGE_ROWS: u32 = 100;

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    skip: u32,
}

#[derive(Template)]
#[template(path = "pages/setup/library.html")]
struct LibraryPage {
    viewer: Session,
    rows: Vec<(Song, SongStat)>,
    skip: u32,
    more_follow: bool,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Place { skip }): Query<Place>,
) -> PageResult {
    let mut stats =
        app.store.most_played_stats(session.account.id, skip.into(), PAGE_ROWS + 1).await?;
    let more_follow = stats.len() > PAGE_ROWS as usize;
    stats.truncate(PAGE_ROWS as usize);
    let track = |stat: &SongStat| {
        let SongStat { title, artist, album, .. } = stat.clone();
        Track { title, artist, album, ..Track::default() }
    };
    let songs = songs(&app, &session, stats.iter().map(track).collect()).await?;
    page(LibraryPage {
        viewer: session,
        rows: songs.into_iter().zip(stats).collect(),
        skip,
        more_follow,
    })
}
