//! What an ingest token can read back.

use axum::Json;
use axum::extract::State;
use chrono::Utc;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::model::{Play, SongStat};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Path, Query, parse_cursor, parse_limit};
use crate::store::{AccountName, Bearer, Cursor, Page, Period, Ranked, TopKind};

const DEFAULT_PAGE_ROWS: u32 = 100;
const DEFAULT_TOP_ROWS: u32 = 10;
const MAX_PAGE_ROWS: u32 = 1000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(list_plays))
        .routes(routes!(get_play))
        .routes(routes!(list_song_stats))
        .routes(routes!(top))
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
        parse_cursor(self.cursor.as_deref())
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct TopQuery {
    #[serde(default)]
    #[param(inline)]
    period: Period,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 10)]
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Top {
    top: Vec<Ranked>,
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
        app.rationed_store.plays(bearer.account_id, paging.after()?, paging.limit()?).await?;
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
    Ok(Json(app.rationed_store.play(bearer.account_id, id).await?))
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
        app.rationed_store.song_stats(bearer.account_id, paging.after()?, paging.limit()?).await?;
    Ok(Json(SongStatPage { song_stats: rows, next }))
}

/// List the most played artists, albums or tracks
#[utoipa::path(
    get, path = "/v1/top/{kind}", tag = "reads", params(("kind" = inline(TopKind), Path), TopQuery),
    responses((status = 200, body = Top)),
)]
async fn top(
    State(app): State<App>,
    bearer: Bearer,
    Path(kind): Path<TopKind>,
    Query(query): Query<TopQuery>,
) -> Result<Json<Top>, ApiError> {
    let limit = parse_limit(query.limit.as_deref(), DEFAULT_TOP_ROWS, MAX_PAGE_ROWS)?;
    let span = query.period.span(Utc::now());
    Ok(Json(Top { top: app.rationed_store.top(bearer.account_id, kind, span, limit).await? }))
}
