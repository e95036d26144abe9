//! Deleting a listen.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use chrono::DateTime;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::request::NoPlays;
use super::{Failure, presented_token};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::limits::token_auth::Access;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(delete_listen))
}

#[derive(Deserialize, ToSchema)]
struct ListenToDelete {
    /// Unix time.
    listened_at: i64,
    /// As the list of listens gives it.
    recording_msid: Uuid,
}

/// Delete a listen
///
/// The token must be one that may both send and read. If it submits another version of the
/// listen just before or after, that version stays.
#[utoipa::path(
    post, path = "/1/delete-listen", tag = "listenbrainz", request_body = ListenToDelete,
    security(("listenbrainz_token" = [])),
    responses((status = 200, body = Object), (status = 409, description = "The account has too many corrections.")),
)]
async fn delete_listen(
    State(app): State<App>,
    headers: HeaderMap,
    body: Result<NoPlays<ListenToDelete>, Failure>,
) -> Result<Json<Value>, Failure> {
    let bearer = app.token_auth.authenticate(presented_token(&headers)?, Access::Delete).await?;
    let NoPlays(ListenToDelete { listened_at, recording_msid }) = body?;
    if let Some(second) = DateTime::from_timestamp(listened_at, 0) {
        app.ingest.retract(&bearer, second, recording_msid).await.map_err(ApiError::from)?;
    }
    Ok(Json(json!({"status": "ok"})))
}
