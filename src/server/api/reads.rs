//! What an ingest token can read back.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::model::SongStat;
use crate::server::App;
use crate::server::http::credentials::presented_token;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Path, Query, parse_cursor, parse_limit};
use crate::server::limits::token_auth::Access;
use crate::store::{AccountName, Bearer, Cursor, Page, ReceivedPlay, Scope};
use crate::wire::ReceivedPlayJson;

const DEFAULT_PAGE_ROWS: u32 = 100;
pub(super) const MAX_PAGE_ROWS: u32 = 1000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(list_plays))
        .routes(routes!(get_play))
        .routes(routes!(list_song_stats))
}

/// A handler that takes this runs only for a token that may read, and is within its rate.
pub(super) struct Reader(pub(super) Bearer);

impl FromRequestParts<App> for Reader {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let token = presented_token(&parts.headers)?;
        Ok(Self(app.token_auth.authenticate(token, Access::Read).await?))
    }
}

fn to_json(ReceivedPlay { play, received_at, sender_label }: ReceivedPlay) -> ReceivedPlayJson {
    ReceivedPlayJson::new(play, received_at, sender_label)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

impl Paging {
    pub(super) fn limit(&self) -> Result<u32, ApiError> {
        parse_limit(self.limit.as_deref(), DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS)
    }

    pub(super) fn after<C: Cursor>(&self) -> Result<Option<C>, ApiError> {
        parse_cursor(self.cursor.as_deref())
    }
}

#[derive(Serialize, ToSchema)]
struct Me {
    account: AccountName,
    /// Absent if the token may both send and read.
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<Scope>,
}

#[derive(Serialize, ToSchema)]
struct PlayPage {
    plays: Vec<ReceivedPlayJson>,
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
async fn me(State(app): State<App>, headers: HeaderMap) -> Result<Json<Me>, ApiError> {
    let bearer = app.token_auth.authenticate(presented_token(&headers)?, Access::Identify).await?;
    Ok(Json(Me { account: bearer.account_name, scope: bearer.scope }))
}

/// List the stored plays, uncollapsed and newest first
#[utoipa::path(
    get, path = "/v1/plays", tag = "reads", params(Paging),
    responses((status = 200, body = PlayPage)),
)]
async fn list_plays(
    State(app): State<App>,
    Reader(bearer): Reader,
    Query(paging): Query<Paging>,
) -> Result<Json<PlayPage>, ApiError> {
    let Page { rows, next } =
        app.store.plays(bearer.account_id, paging.after()?, paging.limit()?).await?;
    Ok(Json(PlayPage { plays: rows.into_iter().map(to_json).collect(), next }))
}

/// Get one play
#[utoipa::path(
    get, path = "/v1/plays/{id}", tag = "reads", params(("id" = Uuid, Path)),
    responses((status = 200, body = ReceivedPlayJson)),
)]
async fn get_play(
    State(app): State<App>,
    Reader(bearer): Reader,
    Path(id): Path<Uuid>,
) -> Result<Json<ReceivedPlayJson>, ApiError> {
    Ok(Json(to_json(app.store.play(bearer.account_id, id).await?)))
}

/// List the song stats
#[utoipa::path(
    get, path = "/v1/song_stats", tag = "reads", params(Paging),
    responses((status = 200, body = SongStatPage)),
)]
async fn list_song_stats(
    State(app): State<App>,
    Reader(bearer): Reader,
    Query(paging): Query<Paging>,
) -> Result<Json<SongStatPage>, ApiError> {
    let Page { rows, next } =
        app.store.song_stats(bearer.account_id, paging.after()?, paging.limit()?).await?;
    Ok(Json(SongStatPage { song_stats: rows, next }))
}
