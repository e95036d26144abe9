//! The history: paged, searched, and pruned.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::model::Play;
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Query, parse_cursor};
use crate::store::{Page, Search};

const PAGE_ROWS: u32 = 50;
const MAX_SEARCH_CHARS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    search: String,
    cursor: String,
}

#[derive(Template)]
#[template(path = "pages/history.html")]
struct HistoryPage {
    session: Session,
    place: Place,
    plays: Page<Play>,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(place): Query<Place>,
) -> PageResult {
    if place.search.chars().count() > MAX_SEARCH_CHARS {
        return Err(ApiError::bad_request(format!(
            "a search is at most {MAX_SEARCH_CHARS} characters"
        ))
        .into());
    }
    let (search, after) = (Search::new(&place.search), parse_cursor(Some(&place.cursor))?);
    let plays = app.store.search_plays(session.account.id, &search, after, PAGE_ROWS).await?;
    page(HistoryPage { session, place, plays })
}

#[derive(Deserialize)]
pub struct Deletion {
    id: Uuid,
    #[serde(flatten)]
    place: Place,
}

pub async fn delete(
    State(app): State<App>,
    CheckedForm(session, Deletion { id, place }): CheckedForm<Deletion>,
) -> PageResult {
    app.store.delete_play(session.account.id, id).await?;
    session.redirect("history", &[("search", &place.search), ("cursor", &place.cursor)])
}
