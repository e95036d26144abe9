//! Admin routes for corrections, and for the suggestions of some.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::model::{Conditions, Correction, Edits};
use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};
use crate::server::http::extract::{JsonBody, Path, Query};
use crate::store::{CorrectionList, MadeCorrection, SuggestionList};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(add_correction, list_corrections))
        .routes(routes!(undo_correction))
        .routes(routes!(list_suggestions))
        .routes(routes!(dismiss_suggestion))
}

/// A misspelt parameter is refused, since it would turn a dry run into the real thing.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Mode {
    /// Only count the listens that it would affect.
    #[serde(default)]
    dry_run: bool,
}

/// A listed correction or suggestion can be posted as it is. Any other field is refused, since it
/// could be `dry_run` in the wrong place.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Posted {
    r#match: Conditions,
    set: Edits,
    id: IgnoredAny,
    created_at: IgnoredAny,
    listens: IgnoredAny,
    reason: IgnoredAny,
}

/// Rename or hide the plays that match, past and future
#[utoipa::path(
    post, path = "/accounts/{name}/corrections", tag = "admin", params(InAccount, Mode),
    request_body = Correction,
    responses(
        (status = 201, body = MadeCorrection),
        (status = 200, body = MadeCorrection, description = "A dry run, which changed nothing."),
        (status = 409, body = ErrorBody, description = "The account has as many corrections as it may."),
    ),
)]
async fn add_correction(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Query(Mode { dry_run }): Query<Mode>,
    JsonBody(Posted { r#match, set, .. }): JsonBody<Posted>,
) -> Result<(StatusCode, Json<MadeCorrection>), ApiError> {
    let correction = Correction { r#match, set }.check().map_err(ApiError::bad_request)?;
    let made = app.store.add_correction(account.id, &correction, dry_run).await?;
    Ok((if dry_run { StatusCode::OK } else { StatusCode::CREATED }, Json(made)))
}

/// List the corrections, oldest first
#[utoipa::path(
    get, path = "/accounts/{name}/corrections", tag = "admin", params(InAccount),
    responses((status = 200, body = CorrectionList)),
)]
async fn list_corrections(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<CorrectionList>, ApiError> {
    Ok(Json(app.store.corrections(account.id).await?))
}

/// Undo a correction, as if it had never been made
#[utoipa::path(
    delete, path = "/accounts/{name}/corrections/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn undo_correction(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.undo_correction(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the corrections that seem called for. To accept one, post its `match` and `set` as a correction
#[utoipa::path(
    get, path = "/accounts/{name}/suggestions", tag = "admin", params(InAccount),
    responses((status = 200, body = SuggestionList)),
)]
async fn list_suggestions(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<Json<SuggestionList>, ApiError> {
    Ok(Json(app.store.suggestions(account.id).await?))
}

/// Dismiss a suggestion for good
#[utoipa::path(
    delete, path = "/accounts/{name}/suggestions/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn dismiss_suggestion(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.dismiss_suggestion(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
