//! The ingest route. Its status tells a phone to delete or to keep its only copy of a batch.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::ingest::NATIVE_SOURCE;
use crate::model::Batch;
use crate::server::App;
use crate::server::http::credentials::presented_token;
use crate::server::http::error::{ApiError, ErrorBody, Retryable};
use crate::server::http::extract::read_body;
use crate::server::http::paths::INGEST_ALIASES;
use crate::server::limits::body_budget::Holder;
use crate::server::limits::token_auth::Access;
use crate::store::{StoreError, TokenHash};
use crate::wire::{BatchSchema, MAX_BODY_BYTES, Receipt, Refusal};

pub fn routes() -> OpenApiRouter<App> {
    let documented = OpenApiRouter::new().routes(routes!(ingest));
    INGEST_ALIASES.into_iter().fold(documented, |router, alias| router.route(alias, post(ingest)))
}

/// Every answer but 200. Only a payload that can never succeed has a status that discards it.
enum IngestError {
    /// Already kept among the account's rejected batches.
    Rejected(Refusal),
    TooLarge,
    Retryable(Retryable),
}

impl From<Retryable> for IngestError {
    fn from(failure: Retryable) -> Self {
        Self::Retryable(failure)
    }
}

impl From<StoreError> for IngestError {
    fn from(error: StoreError) -> Self {
        Self::Retryable(error.into())
    }
}

impl IntoResponse for IngestError {
    fn into_response(self) -> Response {
        let error = match self {
            Self::Rejected(refusal) => ApiError::bad_request(refusal),
            Self::TooLarge => {
                ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 4 MiB")
            }
            Self::Retryable(failure) => failure.into(),
        };
        error.into_response()
    }
}

/// Store a batch of plays and song stats
///
/// Also at `/functions/v1/ingest`, with or without a trailing slash, whatever the `Content-Type`.
/// Act on the status alone: it says whether to delete the batch or to keep it.
#[utoipa::path(
    post, path = "/v1/ingest", tag = "ingest", request_body = BatchSchema,
    security(("ingest_token" = []), ("ingest_bearer" = [])),
    responses(
        (status = 200, body = Receipt, description = "Committed. Delete the batch and go on."),
        (status = 400, body = ErrorBody, description = "It can never succeed, and the server has kept it for replay. Delete it and go on."),
        (status = 401, body = ErrorBody, description = "The token is missing, no good or only for reading. Keep the batch and stop."),
        (status = 413, body = ErrorBody, description = "Over 4 MiB. The server has not kept it."),
        (status = 429, body = ErrorBody, description = "Over the token's rate. Keep the batch and stop."),
        (status = 503, body = ErrorBody, description = "Not now. Keep the batch and stop."),
    ),
)]
async fn ingest(
    State(app): State<App>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Receipt>, IngestError> {
    let token = presented_token(&headers)?;
    let outcome = store_body(&app, token, body).await;
    if let Err(IngestError::Retryable(Retryable::Unauthorized(_))) = outcome {
        app.token_auth.forget(token).await;
    }
    outcome.map(Json)
}

/// A cached token may have been revoked, so it is checked again in the database before any 200, 400
/// or 413: the phone deletes its batch on those.
async fn store_body(app: &App, token: TokenHash, body: Body) -> Result<Receipt, IngestError> {
    let bearer = app.token_auth.verify_cached(token).await?;
    app.token_auth.check_rate(&bearer)?;

    let mut reservation = app.body_budget.reserve(Holder::Account(bearer.account_id)).await?;
    let Some(body) =
        read_body(body, Some(&mut reservation), MAX_BODY_BYTES, app.settings.stall_timeout).await?
    else {
        app.token_auth.verify(token, Access::Send).await?;
        return Err(IngestError::TooLarge);
    };
    let account = &bearer.account_name;
    match Batch::parse(&body) {
        Ok(batch) => {
            drop(body);
            let receipt = app.ingest.add_batch(&bearer, NATIVE_SOURCE, batch).await?;
            let Receipt { inserted, duplicates, song_stats, .. } = receipt;
            tracing::debug!(%account, inserted, duplicates, song_stats, "stored a batch");
            Ok(receipt)
        }
        Err(refusal) => {
            app.ingest.reject(&bearer, &body, &refusal.to_string()).await?;
            Err(IngestError::Rejected(refusal))
        }
    }
}
