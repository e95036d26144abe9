//! Reading requests. These stand in for axum's extractors, whose refusals are not JSON and have
//! statuses of their own choosing.

use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use futures_util::TryStreamExt;
use headers::{HeaderMapExt, Host};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use tower_http::timeout::TimeoutBody;

use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::limits::body_budget::Reservation;
use crate::store::Cursor;

const MAX_SMALL_BODY_BYTES: usize = 64 * 1024;

/// An upload that keeps trickling gets this many stall timeouts in all.
const STALLS_PER_UPLOAD: u32 = 4;

/// Returns the body, or `None` if it is over `max_bytes`. The reservation grows as bytes arrive,
/// since a client can declare a `Content-Length` that it never sends.
pub async fn read_body(
    body: Body,
    mut reservation: Option<&mut Reservation<'_>>,
    max_bytes: usize,
    stall_timeout: Duration,
) -> Result<Option<Bytes>, Retryable> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Ok(None);
    }
    const CUT: Retryable = Retryable::Unavailable("the upload was cut or too slow; send it again");
    let upload = async {
        let mut chunks = pin!(TimeoutBody::new(stall_timeout, body).into_data_stream());
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await.map_err(|_| CUT)? {
            if bytes.len() + chunk.len() > max_bytes {
                return Ok(None);
            }
            if let Some(reservation) = &mut reservation {
                reservation.grow(chunk.len())?;
            }
            bytes.extend_from_slice(&chunk);
        }
        // The budget counts the bytes alone, and growing may have left as much again unused.
        bytes.shrink_to_fit();
        Ok(Some(bytes.into()))
    };
    timeout(stall_timeout * STALLS_PER_UPLOAD, upload).await.map_err(|_| CUT)?
}

/// Path parameters. One that does not parse names nothing, so it is a 404.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let extracted = axum::extract::Path::from_request_parts(parts, app).await;
        extracted
            .map(|path| Self(path.0))
            .map_err(|refusal| ApiError::not_found(refusal.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, ApiError> {
        let extracted = axum::extract::Query::try_from_uri(&parts.uri);
        extracted
            .map(|query| Self(query.0))
            .map_err(|refusal| ApiError::bad_request(refusal.body_text()))
    }
}

/// A parameter that is empty is absent, as a form sends it.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// The `limit` parameter as typed, where empty means absent.
pub fn parse_limit(text: Option<&str>, default: u32, max: u32) -> Result<u32, ApiError> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(default) };
    let limit = text.parse().ok().filter(|limit| (1..=max).contains(limit));
    limit.ok_or_else(|| {
        ApiError::bad_request(format!("limit must be a whole number from 1 to {max}"))
    })
}

/// The `cursor` parameter as typed, where empty means absent.
pub fn parse_cursor<C: Cursor>(text: Option<&str>) -> Result<Option<C>, ApiError> {
    let foreign = || ApiError::bad_request("cursor must be the `next` of an earlier page");
    text.filter(|text| !text.is_empty()).map(|text| C::decode(text).ok_or_else(foreign)).transpose()
}

/// A small JSON object, whatever the `Content-Type`. No body counts as `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let body = small_body(request, app).await?;
        let json = match body.trim_ascii() {
            [] => b"{}",
            json @ [b'{', ..] => json,
            _ => return Err(ApiError::bad_request("the body must be a JSON object")),
        };
        let parsed = axum::Json::from_bytes(json);
        parsed
            .map(|json| Self(json.0))
            .map_err(|refusal| ApiError::bad_request(refusal.body_text()))
    }
}

/// A small HTML form.
pub struct FormBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for FormBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let body = small_body(request, app).await?;
        serde_urlencoded::from_bytes(&body).map(Self).map_err(ApiError::bad_request)
    }
}

pub async fn small_body(request: Request, app: &App) -> Result<Bytes, ApiError> {
    // This takes nothing from the body budget, so that the owner gets in even when it is used up.
    let body =
        read_body(request.into_body(), None, MAX_SMALL_BODY_BYTES, app.settings.stall_timeout)
            .await?;
    body.ok_or_else(|| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 64 KiB"))
}

/// Where the caller reaches this server: `--public-url`, or else what the request itself says.
pub struct BaseUrl(pub String);

impl FromRequestParts<App> for BaseUrl {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        if let Some(public_url) = &app.settings.public_url {
            return Ok(Self(public_url.clone()));
        }
        let host = parts
            .headers
            .typed_get::<Host>()
            .ok_or_else(|| ApiError::bad_request("Host is required"))?;
        let is_proxied_https =
            parts.headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let scheme = if app.settings.tls.is_some() || is_proxied_https { "https" } else { "http" };
        Ok(Self(format!("{scheme}://{host}")))
    }
}
