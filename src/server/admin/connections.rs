//! Admin routes for connections to other services.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::connections::{Author, ConnectionList, ConnectionRequest};
use crate::model::{Direction, Service};
use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};
use crate::server::http::extract::{JsonBody, Path};
use crate::store::{Connection, SetAsideList};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_connection, list_connections))
        .routes(routes!(change_connection, remove_connection))
        .routes(routes!(retry_connection))
        .routes(routes!(list_set_aside, discard_set_aside))
}

/// The credential has the fields of its `kind`, and is never shown again.
#[derive(ToSchema)]
#[schema(as = ConnectionRequest)]
#[expect(dead_code)]
struct RequestSchema {
    /// Required for a new connection.
    kind: Option<Service>,
    /// Required where the kind has both.
    direction: Option<Direction>,
    /// The service's base, with any path. The real service unless given.
    url: Option<String>,
    /// How often plays are fetched; 60 unless given.
    #[schema(minimum = 1, maximum = 86_400)]
    every_seconds: Option<i32>,
    /// For `listenbrainz`.
    token: Option<String>,
    /// For `lastfm`, with `api_secret` and `session_key`.
    api_key: Option<String>,
    api_secret: Option<String>,
    session_key: Option<String>,
    /// For `pds`, with an app password in `password`.
    handle: Option<String>,
    password: Option<String>,
    /// For `apple_music`, with either `developer_token` or `team_id`, `key_id` and `private_key`.
    user_token: Option<String>,
    developer_token: Option<String>,
    team_id: Option<String>,
    key_id: Option<String>,
    private_key: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Retried {
    /// The plays that were set aside, and now wait again.
    queued: i64,
}

/// Connect to a service, once it has accepted the credential
#[utoipa::path(
    post, path = "/accounts/{name}/connections", tag = "admin", params(InAccount), request_body = RequestSchema,
    responses(
        (status = 201, body = Connection),
        (status = 409, body = ErrorBody, description = "The account has 20, or the server has nowhere to keep a key."),
    ),
)]
async fn create_connection(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    JsonBody(request): JsonBody<ConnectionRequest>,
) -> Result<(StatusCode, Json<Connection>), ApiError> {
    let draft = app.connector.draft(&account, None, request, Author::Owner).await?;
    Ok((StatusCode::CREATED, Json(app.connector.connect(&account, draft).await?)))
}

/// List the connections, without their secrets
#[utoipa::path(
    get, path = "/accounts/{name}/connections", tag = "admin", params(InAccount),
    responses((status = 200, body = ConnectionList)),
)]
async fn list_connections(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<ConnectionList>, ApiError> {
    Ok(Json(app.connector.list(account.id).await?))
}

/// Sign in again; the bookmark and what waits are kept
///
/// What is left out stays as it is, except that a new `url` needs the whole credential.
#[utoipa::path(
    patch, path = "/accounts/{name}/connections/{id}", tag = "admin", params(InAccount, WithId),
    request_body = Option<RequestSchema>, responses((status = 200, body = Connection)),
)]
async fn change_connection(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
    JsonBody(request): JsonBody<ConnectionRequest>,
) -> Result<Json<Connection>, ApiError> {
    let draft = app.connector.draft(&account, Some(id), request, Author::Owner).await?;
    Ok(Json(app.connector.connect(&account, draft).await?))
}

/// Remove a connection; what waits is not passed on, and every play stays
#[utoipa::path(
    delete, path = "/accounts/{name}/connections/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn remove_connection(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.remove_connection(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Try again now, also with what was set aside
#[utoipa::path(
    post, path = "/accounts/{name}/connections/{id}/retry", tag = "admin", params(InAccount, WithId),
    responses((status = 200, body = Retried)),
)]
async fn retry_connection(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<Json<Retried>, ApiError> {
    Ok(Json(Retried { queued: app.store.retry_connection(account.id, id).await? }))
}

/// List the plays that the service has refused, with its reasons
#[utoipa::path(
    get, path = "/accounts/{name}/connections/{id}/set_aside", tag = "admin", params(InAccount, WithId),
    responses((status = 200, body = SetAsideList)),
)]
async fn list_set_aside(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<Json<SetAsideList>, ApiError> {
    let connection = app.store.connection(account.id, id).await?;
    Ok(Json(app.store.set_aside(account.id, connection.id).await?))
}

/// Stop trying to pass those plays on; they stay in the history
#[utoipa::path(
    delete, path = "/accounts/{name}/connections/{id}/set_aside", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn discard_set_aside(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    let connection = app.store.connection(account.id, id).await?;
    app.store.discard_set_aside(account.id, connection.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
