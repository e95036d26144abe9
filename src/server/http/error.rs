//! Error replies: JSON, with the headers that their status calls for.

use std::time::Duration;

use axum::http::header::{
    ACCEPT, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::connections::SetupError;
use crate::ingest::ReplayError;
use crate::store::StoreError;

pub const UNKNOWN_TOKEN: &str = "the token is unknown, revoked or expired";

const RETRY_UNAVAILABLE_AFTER: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Error)]
pub struct ErrorBody {
    error: String,
    /// For ListenBrainz clients, which keep their plays when it is 503.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
}

/// It is among the extensions of every error in JSON, for a page to be made of it.
#[derive(Clone)]
struct ErrorMessage(String);

/// Whether a browser is going to show the reply.
pub fn accepts_html(headers: &HeaderMap) -> bool {
    headers.get(ACCEPT).is_some_and(|types| types.as_bytes().starts_with(b"text/html"))
}

/// The message of an error in JSON, which is taken out of the reply to make room for a page.
pub fn take_message(response: &mut Response) -> Option<String> {
    let ErrorMessage(message) = response.extensions_mut().remove()?;
    response.headers_mut().remove(CONTENT_TYPE);
    response.headers_mut().remove(CONTENT_LENGTH);
    Some(message)
}

#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    body: ErrorBody,
    retry_after: Option<Duration>,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            body: ErrorBody { error: message.to_string(), code: None },
            retry_after: None,
        }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn rate_limited(message: impl ToString, retry_after: Duration) -> Self {
        Self { retry_after: Some(retry_after), ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn message(&self) -> &str {
        &self.body.error
    }

    pub fn is_retryable(&self) -> bool {
        matches!(self.status.as_u16(), 401 | 429 | 500..)
    }

    pub fn retry_after_seconds(&self) -> Option<u64> {
        self.retry_after.map(|wait| (wait.as_secs_f64().ceil() as u64).max(1))
    }

    pub fn with_code(mut self, code: StatusCode) -> Self {
        self.body.code = Some(code.as_u16());
        self
    }

    /// Makes a client that reads the body, not the status, keep its plays too.
    pub fn with_retry_code(self) -> Self {
        self.with_code(StatusCode::SERVICE_UNAVAILABLE)
    }

    /// This error's status and headers, around a body in another shape.
    pub fn reply_with(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        let headers = response.headers_mut();
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"spinslip\""));
        }
        if let Some(seconds) = self.retry_after_seconds() {
            headers.insert(RETRY_AFTER, seconds.into());
        }
        // These errors may leave the request body unread, so the connection cannot be reused.
        if self.is_retryable() || self.status == StatusCode::PAYLOAD_TOO_LARGE {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

/// A failure that a person or time can mend. Each has a status on which a phone keeps its batch.
#[derive(Debug)]
pub enum Retryable {
    Unauthorized(&'static str),
    RateLimited { retry_after: Duration },
    Unavailable(&'static str),
}

impl Retryable {
    pub const BAD_TOKEN: Self = Self::Unauthorized(UNKNOWN_TOKEN);
    pub const OVERLOADED: Self = Self::Unavailable("the server is overloaded; try again");
}

impl From<StoreError> for Retryable {
    fn from(error: StoreError) -> Self {
        if let StoreError::WriterGone = error {
            return Self::BAD_TOKEN;
        }
        tracing::warn!(%error, "answering 503");
        Self::Unavailable("the database cannot do this just now; try again")
    }
}

impl From<Retryable> for ApiError {
    fn from(failure: Retryable) -> Self {
        let (status, message, retry_after) = match failure {
            Retryable::Unauthorized(message) => (StatusCode::UNAUTHORIZED, message, None),
            Retryable::RateLimited { retry_after } => (
                StatusCode::TOO_MANY_REQUESTS,
                "too many requests with this token",
                Some(retry_after),
            ),
            Retryable::Unavailable(message) => {
                (StatusCode::SERVICE_UNAVAILABLE, message, Some(RETRY_UNAVAILABLE_AFTER))
            }
        };
        Self { retry_after, ..Self::new(status, message) }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NotFound(_) | StoreError::WriterGone => Self::not_found(error),
            StoreError::NameTaken(_)
            | StoreError::ImportRunning
            | StoreError::TooManyConnections
            | StoreError::TooManyCorrections
            | StoreError::TooManyLoves => Self::new(StatusCode::CONFLICT, error),
            StoreError::AccountBusy
            | StoreError::LeaseLost
            | StoreError::TimedOut
            | StoreError::Database(_) => Retryable::from(error).into(),
        }
    }
}

impl From<ReplayError> for ApiError {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Unreadable(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            ReplayError::Store(error) => error.into(),
        }
    }
}

impl From<SetupError> for ApiError {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Refused(reason) => Self::bad_request(reason),
            SetupError::NoKey(_) => Self::new(StatusCode::CONFLICT, error),
            SetupError::Store(error) => error.into(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        self.reply_with((Extension(ErrorMessage(self.body.error.clone())), Json(&self.body)))
    }
}
