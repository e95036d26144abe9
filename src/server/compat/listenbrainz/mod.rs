//! The ListenBrainz API, at `/1/`.

mod delete;
mod feedback;
mod reader;
mod reads;
mod request;
mod stats;
pub mod submit;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;

use crate::server::App;
use crate::server::http::credentials::{authorization, hash_of};
use crate::server::http::error::{ApiError, Retryable};
use crate::store::{StoreError, TokenHash};

/// The routes that take no plays.
pub fn other_routes() -> OpenApiRouter<App> {
    reads::routes().merge(stats::routes()).merge(feedback::routes()).merge(delete::routes())
}

/// An error in ListenBrainz's shape, `{"code":…,"error":…}`.
///
/// Navidrome goes by the code alone: it keeps a play on 503, discards it on 401 or 429, and takes
/// a body with no code for success.
pub struct Failure(ApiError);

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl From<Retryable> for Failure {
    fn from(failure: Retryable) -> Self {
        Self(failure.into())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Retryable::from(error).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(error) = self;
        let status = error.status();
        // The Jellyfin plugin retries after a 429 only if it gets these rate-limit headers.
        let limit = error.retry_after_seconds().filter(|_| status == StatusCode::TOO_MANY_REQUESTS);
        let limit =
            limit.map(|seconds| [("x-ratelimit-remaining", 0), ("x-ratelimit-reset-in", seconds)]);
        let error =
            if error.is_retryable() { error.with_retry_code() } else { error.with_code(status) };
        (limit, error).into_response()
    }
}

/// The second word of `Authorization`, whatever the first.
fn credential(headers: &HeaderMap) -> Option<&str> {
    authorization(headers).map(|(_, credential)| credential)
}

fn presented_token(headers: &HeaderMap) -> Result<TokenHash, Retryable> {
    hash_of(
        credential(headers)
            .ok_or(Retryable::Unauthorized("send Authorization: Token, with an ingest token"))?,
    )
}
