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
    let mut tagged = HeaderMap::new();
    tagged.typed_insert(etag);
    let response = if is_unchanged(request_headers, &tagged) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        ([(CONTENT_TYPE, content_type)], body).into_response()
    };
    (tagged, [(CACHE_CONTROL, "no-cache")], response).into_response()
}

/// Whether the request says that it already has the reply with these headers.
pub fn is_unchanged(request_headers: &HeaderMap, reply_headers: &HeaderMap) -> bool {
    let Some(condition) = request_headers.typed_get::<IfNoneMatch>() else { return false };
    reply_headers.typed_get::<ETag>().is_some_and(|etag| !condition.precondition_passes(&etag))
}
