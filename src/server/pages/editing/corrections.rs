//! The list of corrections, and undoing them.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use super::describe::{Description, describe};
use crate::model::StoredCorrection;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::link::Parameters;
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::store::StoreError;

const PAGE_ROWS: u32 = 50;

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    skip: u16,
}

#[derive(Template)]
#[template(path = "pages/editing/corrections.html")]
struct CorrectionsPage {
    rows: Vec<(Description, StoredCorrection)>,
    skip: u32,
    more_follow: bool,
    viewer: Session,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Place { skip }): Query<Place>,
) -> PageResult {
    let (account, skip) = (session.account.id, u32::from(skip));
    let mut corrections = app.store.newest_corrections(account, skip, PAGE_ROWS + 1).await?;
    let more_follow = corrections.len() > PAGE_ROWS as usize;
    corrections.truncate(PAGE_ROWS as usize);
    let first_ids =
        corrections.iter().filter_map(|it| it.correction.r#match.ids.as_ref()?.first().copied());
    let plays = app.store.plays_with_ids(account, &Vec::from_iter(first_ids)).await?;
    let rows = corrections
        .into_iter()
        .map(|it| (describe(&session, &it.correction, &plays), it))
        .collect();
    page(CorrectionsPage { rows, skip, more_follow, viewer: session })
}

pub async fn undo(app: App, session: Session, asked: Parameters) -> PageResult<Outcome> {
    let mut is_undone = false;
    for id in Vec::from_iter(asked.all("id")).into_iter().rev() {
        match app.store.undo_correction(session.account.id, id.parse().map_err(bad_request)?).await
        {
            Ok(()) => is_undone = true,
            Err(StoreError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if !is_undone {
        return Err(not_found("that correction has already been undone"));
    }
    let back = asked.back().unwrap_or_else(|| session.link("corrections"));
    Ok(Notice::new("Undone. Everything is as it was before.").on(back))
}
