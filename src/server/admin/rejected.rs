//! Admin routes for rejected batches.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};
use crate::server::http::extract::Path;
use crate::store::{RejectedBatch, RejectedList};
use crate::wire::ReplayReceipt;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_rejected))
        .routes(routes!(get_rejected, delete_rejected))
        .routes(routes!(replay_rejected))
}

/// List the batches that got a 400, newest first
#[utoipa::path(
    get, path = "/accounts/{name}/rejected", tag = "admin", params(InAccount),
    responses((status = 200, body = RejectedList)),
)]
async fn list_rejected(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<RejectedList>, ApiError> {
    Ok(Json(app.store.rejected_batches(account.id).await?))
}

/// Get a rejected batch with its body
#[utoipa::path(
    get, path = "/accounts/{name}/rejected/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 200, body = RejectedBatch)),
)]
async fn get_rejected(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<Json<RejectedBatch>, ApiError> {
    Ok(Json(app.store.rejected_batch(account.id, id).await?))
}

/// Store a rejected batch's good items, however many
#[utoipa::path(
    post, path = "/accounts/{name}/rejected/{id}/replay", tag = "admin", params(InAccount, WithId),
    responses(
        (status = 200, body = ReplayReceipt),
        (status = 422, body = ErrorBody, description = "The body is not JSON, or has neither list."),
    ),
)]
async fn replay_rejected(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<Json<ReplayReceipt>, ApiError> {
    Ok(Json(app.ingest.replay(account.id, id).await?))
}

/// Delete a rejected batch
#[utoipa::path(
    delete, path = "/accounts/{name}/rejected/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn delete_rejected(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.delete_rejected(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
