//! A card of any kind as a reply.

use axum::http::header::{CONTENT_SECURITY_POLICY, REFRESH, VARY};
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};

use crate::card::{Content, Setting};
use crate::server::http::revalidate::revalidated;

/// A card may run no script, since it shares its origin with the owner's pages. Any site may frame it.
pub const POLICY: (HeaderName, &str) = (
    CONTENT_SECURITY_POLICY,
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; base-uri 'none'",
);

pub fn setting(headers: &HeaderMap) -> Setting {
    match headers.get("sec-fetch-dest") {
        Some(destination) if destination == "document" => Setting::Alone,
        _ => Setting::Embedded,
    }
}

pub fn html(headers: &HeaderMap, content: &Content<'_>) -> Response {
    let page = revalidated(headers, "text/html; charset=utf-8", content.to_html(setting(headers)));
    // With no script, only a reload ends "now playing" in a page that is left open.
    let seconds = content.look.refresh_seconds;
    let refresh = (seconds > 0).then_some([(REFRESH, seconds)]);
    ([POLICY, (VARY, "sec-fetch-dest")], refresh, page).into_response()
}

pub fn svg(headers: &HeaderMap, content: &Content<'_>) -> Response {
    ([POLICY], revalidated(headers, "image/svg+xml; charset=utf-8", content.to_svg()))
        .into_response()
}
