//! The history: paged, searched, and pruned.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::catalog::Search;
use crate::model::{Play, Span};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Query, parse_cursor};
use crate::store::{ListenFilter, Page};

const PAGE_ROWS: u32 = 50;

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
    let search = Search::new(&place.search).map_err(ApiError::bad_request)?;
    // A play from a clock that runs ahead is listed here, so that it can be deleted.
    let filter = ListenFilter { span: Span::ALL, entities: Vec::new(), search };
    let after = parse_cursor(Some(&place.cursor))?;
    let (plays, _) = app.store.find_listens(session.account.id, &filter, after, PAGE_ROWS).await?;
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
