//! Admin routes for an album's cover.

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount};
use crate::artwork::{BadImage, MAX_IMAGE_BYTES, make_cover};
use crate::catalog::EntityId;
use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};
use crate::server::http::extract::{Path, read_body};
use crate::server::limits::body_budget::Holder;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(upload_cover, get_cover, remove_cover))
        .routes(routes!(retry_cover))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfAlbum {
    /// The album's id, as `/v1/top/albums` gives it.
    id: EntityId,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Picture(#[expect(dead_code)] Vec<u8>);

/// Upload or replace an album's cover
#[utoipa::path(
    put, path = "/accounts/{name}/albums/{id}/cover", tag = "admin", params(InAccount, OfAlbum),
    request_body(
        description = "Up to 8 MiB and 4,096 pixels a side. It is cropped to a square.",
        content((Picture = "image/jpeg"), (Picture = "image/png"), (Picture = "image/webp")),
    ),
    responses((status = 204), (status = 413, body = ErrorBody, description = "The picture is over 8 MiB.")),
)]
async fn upload_cover(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(OfAlbum { id }): Path<OfAlbum>,
    body: Body,
) -> Result<StatusCode, ApiError> {
    let mut reservation = app.body_budget.reserve(Holder::Account(account.id)).await?;
    let original =
        read_body(body, Some(&mut reservation), MAX_IMAGE_BYTES, app.settings.stall_timeout)
            .await?;
    let original = original
        .ok_or_else(|| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, BadImage::TooManyBytes))?;
    let name = app.store.album_name(&account, id).await?;
    let image = make_cover(original.into()).await.map_err(ApiError::bad_request)?;
    app.store.upload_cover(account.id, &name, &image).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Get an album's uploaded or looked-up cover, at up to 500 pixels a side
#[utoipa::path(
    get, path = "/accounts/{name}/albums/{id}/cover", tag = "admin", params(InAccount, OfAlbum),
    responses((status = 200, body = Picture, content_type = "image/jpeg")),
)]
async fn get_cover(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(OfAlbum { id }): Path<OfAlbum>,
) -> Result<Response, ApiError> {
    let jpeg = app.store.large_cover(&account, id).await?;
    Ok(([(CONTENT_TYPE, "image/jpeg")], jpeg).into_response())
}

/// Remove an album's cover. One that was looked up is not looked up again
#[utoipa::path(
    delete, path = "/accounts/{name}/albums/{id}/cover", tag = "admin", params(InAccount, OfAlbum),
    responses((status = 204)),
)]
async fn remove_cover(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(OfAlbum { id }): Path<OfAlbum>,
) -> Result<StatusCode, ApiError> {
    app.store.remove_cover(&account, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Forget an album's look-up, or the removal of its cover, so that it is looked up again
#[utoipa::path(
    post, path = "/accounts/{name}/albums/{id}/cover/retry", tag = "admin", params(InAccount, OfAlbum),
    responses((status = 204)),
)]
async fn retry_cover(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(OfAlbum { id }): Path<OfAlbum>,
) -> Result<StatusCode, ApiError> {
    app.store.forget_lookup(&account, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
