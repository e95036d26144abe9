//! The play counts that a music library has reported.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use super::reply::{PageResult, page};
use super::session::Session;
use crate::model::SongStat;
use crate::server::App;
use crate::server::http::extract::Query;

const PAGE_ROWS: u32 = 100;

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    skip: u32,
}

#[derive(Template)]
#[template(path = "pages/library.html")]
struct LibraryPage {
    session: Session,
    stats: Vec<SongStat>,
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
    page(LibraryPage { session, stats, skip, more_follow })
}
