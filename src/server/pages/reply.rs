//! How a page's handler answers.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};

use crate::server::http::error::ApiError;
use crate::store::StoreError;

pub type PageResult = Result<Response, PageError>;

pub enum PageError {
    SignedOut,
    Failed(ApiError),
}

#[derive(Template)]
#[template(path = "pages/error.html")]
struct ErrorPage<'a> {
    status: StatusCode,
    message: &'a str,
}

pub fn page(template: impl Template) -> PageResult {
    Ok(Html(template.to_string()).into_response())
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

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        match self {
            Self::SignedOut => Redirect::to("sign-in").into_response(),
            Self::Failed(error) => {
                let page =
                    ErrorPage { status: error.status(), message: error.message() }.to_string();
                error.reply_with(Html(page))
            }
        }
    }
}
