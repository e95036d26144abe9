//! Admin routes for ingest tokens.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{JsonBody, Path};
use crate::store::{Grace, NewToken, TokenList, TokenRequest};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_token, list_tokens))
        .routes(routes!(rotate_token))
        .routes(routes!(revoke_token))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rotation {
    /// 0 unless given.
    grace_seconds: Option<Grace>,
}

/// Create an ingest token, whose secret is shown this once
#[utoipa::path(
    post, path = "/accounts/{name}/tokens", tag = "admin", params(InAccount),
    request_body = Option<TokenRequest>, responses((status = 201, body = NewToken)),
)]
async fn create_token(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    JsonBody(request): JsonBody<TokenRequest>,
) -> Result<(StatusCode, Json<NewToken>), ApiError> {
    let token = app.store.create_token(account.id, request).await?;
    Ok((StatusCode::CREATED, Json(token)))
}

/// List the tokens that work now, without their secrets
#[utoipa::path(
    get, path = "/accounts/{name}/tokens", tag = "admin", params(InAccount),
    responses((status = 200, body = TokenList)),
)]
async fn list_tokens(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<TokenList>, ApiError> {
    Ok(Json(app.store.tokens(account.id).await?))
}

/// Replace a token; the old one works until the grace is over
#[utoipa::path(
    post, path = "/accounts/{name}/tokens/{id}/rotate", tag = "admin", params(InAccount, WithId),
    request_body = Option<Rotation>, responses((status = 201, body = NewToken)),
)]
async fn rotate_token(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
    JsonBody(rotation): JsonBody<Rotation>,
) -> Result<(StatusCode, Json<NewToken>), ApiError> {
    let grace = rotation.grace_seconds.unwrap_or_default();
    Ok((StatusCode::CREATED, Json(app.store.rotate_token(account.id, id, grace).await?)))
}

/// Revoke a token at once
#[utoipa::path(
    delete, path = "/accounts/{name}/tokens/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn revoke_token(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.revoke_token(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
