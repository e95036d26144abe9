//! Replies that caches must check before each reuse, so that nothing goes stale in one.

use axum::body::Bytes;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use sha2::{Digest, Sha256};

pub const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

pub fn revalidated(
    request_headers: &HeaderMap,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response {
    let body = body.into();
    let etag = format!("\"{}\"", hex::encode(&Sha256::digest(&body)[..16]));
    let etag: ETag = etag.parse().expect("hex in quotes is an entity tag");
    let condition = request_headers.typed_get::<IfNoneMatch>();
    let mut response = if condition.is_some_and(|condition| !condition.precondition_passes(&etag)) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        ([(CONTENT_TYPE, content_type)], body).into_response()
    };
    response.headers_mut().typed_insert(etag);
    ([(CACHE_CONTROL, "no-cache")], response).into_response()
}
