//! How a page's handler answers.

use askama::Template;
use axum::response::{Html, IntoResponse, Redirect, Response};

use crate::server::http::error::{ApiError, Retryable};
use crate::store::StoreError;

pub type PageResult<T = Response> = Result<T, PageError>;

pub enum PageError {
    SignedOut,
    /// `error_page` puts it into words.
    Failed(ApiError),
    /// A form's own page, with what was typed and what is wrong with it.
    Refused(ApiError, String),
}

pub fn page(template: impl Template) -> PageResult {
    Ok(Html(template.to_string()).into_response())
}

pub fn bad_request(message: impl ToString) -> PageError {
    ApiError::bad_request(message).into()
}

pub fn not_found(message: impl ToString) -> PageError {
    ApiError::not_found(message).into()
}

impl From<ApiError> for PageError {
    fn from(error: ApiError) -> Self {
        Self::Failed(error)
    }
}

impl From<StoreError> for PageError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Retryable> for PageError {
    fn from(error: Retryable) -> Self {
        Self::Failed(error.into())
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        match self {
            Self::SignedOut => Redirect::to("sign-in").into_response(),
            Self::Failed(error) => error.into_response(),
            Self::Refused(error, page) => error.reply_with(Html(page)),
        }
    }
}
