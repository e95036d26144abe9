//! Admin routes for an account's problems, and for its senders.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::health::ProblemList;
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{JsonBody, Path};
use crate::store::{SenderList, SilentAfter, SyncList};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_problems))
        .routes(routes!(dismiss_problem))
        .routes(routes!(list_senders))
        .routes(routes!(change_sender))
        .routes(routes!(sync_log))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WithSender {
    sender: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SenderChanges {
    /// Null to go by what is usual for it.
    silent_after_seconds: Option<SilentAfter>,
}

/// List what has stopped working, and what to do about it
#[utoipa::path(
    get, path = "/accounts/{name}/health", tag = "admin", params(InAccount),
    responses((status = 200, body = ProblemList)),
)]
async fn list_problems(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<ProblemList>, ApiError> {
    Ok(Json(app.health.problems(&account).await?))
}

/// Dismiss an `old_token` for good, or a `silent` until that sender has sent again
#[utoipa::path(
    delete, path = "/accounts/{name}/health/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn dismiss_problem(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.health.dismiss(&account, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the senders that plays are expected from, each with its last play
#[utoipa::path(
    get, path = "/accounts/{name}/senders", tag = "admin", params(InAccount),
    responses((status = 200, body = SenderList)),
)]
async fn list_senders(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<SenderList>, ApiError> {
    app.ingest.save_sync_log().await?;
    Ok(Json(app.store.senders_with_last_plays(account.id).await?))
}

/// Say after how long a sender counts as silent
#[utoipa::path(
    patch, path = "/accounts/{name}/senders/{sender}", tag = "admin", params(InAccount, WithSender),
    request_body = Option<SenderChanges>, responses((status = 204)),
)]
async fn change_sender(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithSender { sender }): Path<WithSender>,
    JsonBody(changes): JsonBody<SenderChanges>,
) -> Result<StatusCode, ApiError> {
    app.store.set_silent_after(account.id, &sender, changes.silent_after_seconds).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List what a sender has delivered lately
#[utoipa::path(
    get, path = "/accounts/{name}/senders/{sender}/log", tag = "admin", params(InAccount, WithSender),
    responses((status = 200, body = SyncList)),
)]
async fn sync_log(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithSender { sender }): Path<WithSender>,
) -> Result<Json<SyncList>, ApiError> {
    app.ingest.save_sync_log().await?;
    let sender = app.store.active_sender(account.id, &sender).await?;
    Ok(Json(app.store.sync_log(account.id, &sender.id).await?))
}
