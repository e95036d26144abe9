//! What an ingest token can read back.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::App;
use super::error::ApiError;
use super::extract::{Path, Query, parse_limit};
use crate::store::{AccountName, Bearer, Cursor, Page};
use crate::wire::{Play, SongStat};

const DEFAULT_PAGE_ROWS: u32 = 100;
const MAX_PAGE_ROWS: u32 = 1000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(list_plays))
        .routes(routes!(get_play))
        .routes(routes!(list_song_stats))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

impl Paging {
    fn limit(&self) -> Result<u32, ApiError> {
        parse_limit(self.limit.as_deref(), DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS)
    }

    fn after<C: Cursor>(&self) -> Result<Option<C>, ApiError> {
        let foreign = || ApiError::bad_request("cursor must be the `next` of an earlier page");
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        cursor.map(|cursor| C::decode(cursor).ok_or_else(foreign)).transpose()
    }
}

#[derive(Serialize, ToSchema)]
struct Me {
    account: AccountName,
}

#[derive(Serialize, ToSchema)]
struct PlayPage {
    plays: Vec<Play>,
    /// Null on the last page.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SongStatPage {
    song_stats: Vec<SongStat>,
    /// Null on the last page.
    next: Option<String>,
}

/// Name the token's account
#[utoipa::path(get, path = "/v1/me", tag = "reads", responses((status = 200, body = Me)))]
async fn me(bearer: Bearer) -> Json<Me> {
    Json(Me { account: bearer.account_name })
}

/// List the stored plays, uncollapsed and newest first
#[utoipa::path(
    get, path = "/v1/plays", tag = "reads", params(Paging),
    responses((status = 200, body = PlayPage)),
)]
async fn list_plays(
    State(app): State<App>,
    bearer: Bearer,
    Query(paging): Query<Paging>,
) -> Result<Json<PlayPage>, ApiError> {
    let Page { rows, next } =
        app.store.plays(bearer.account_id, paging.after()?, paging.limit()?).await?;
    Ok(Json(PlayPage { plays: rows, next }))
}

/// Get one play
#[utoipa::path(
    get, path = "/v1/plays/{id}", tag = "reads", params(("id" = Uuid, Path)),
    responses((status = 200, body = Play)),
)]
async fn get_play(
    State(app): State<App>,
    bearer: Bearer,
    Path(id): Path<Uuid>,
) -> Result<Json<Play>, ApiError> {
    Ok(Json(app.store.play(bearer.account_id, id).await?))
}

/// List the song stats
#[utoipa::path(
    get, path = "/v1/song_stats", tag = "reads", params(Paging),
    responses((status = 200, body = SongStatPage)),
)]
async fn list_song_stats(
    State(app): State<App>,
    bearer: Bearer,
    Query(paging): Query<Paging>,
) -> Result<Json<SongStatPage>, ApiError> {
    let Page { rows, next } =
        app.store.song_stats(bearer.account_id, paging.after()?, paging.limit()?).await?;
    Ok(Json(SongStatPage { song_stats: rows, next }))
}
