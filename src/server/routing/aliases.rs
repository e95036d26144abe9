//! URL aliases. Every player wants its URL typed differently, so the usual mistakes are accepted.

use axum::extract::Request;
use axum::http::{Method, Uri};

use crate::server::http::credentials::has_token_scheme;
use crate::server::http::paths;

/// What a base URL may end in, any number of times, before a client adds its own part.
const BASE_SEGMENTS: [&str; 9] = [
    "apis",
    "listenbrainz",
    "audioscrobbler",
    "lastfm",
    "1",
    "2.0",
    "submit-listens",
    "v1",
    "ingest",
];

const LISTENBRAINZ_ROUTES: [&str; 3] = ["validate-token", "playing-now", "user"];

/// Rewrites the request's path before it is routed. A redirect would turn a POST into a GET.
pub fn resolve_alias<B>(mut request: Request<B>) -> Request<B> {
    let is_listenbrainz_post =
        request.method() == Method::POST && has_token_scheme(request.headers());
    if let Some(path) = canonical_path(request.uri().path(), is_listenbrainz_post) {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        if let Ok(uri) = Uri::try_from(path + &query) {
            *request.uri_mut() = uri;
        }
    }
    request
}

fn canonical_path(path: &str, is_listenbrainz_post: bool) -> Option<String> {
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let base_length = segments.iter().take_while(|segment| BASE_SEGMENTS.contains(segment)).count();
    match segments.split_at(base_length) {
        ([.., "2.0"], []) => Some(paths::LASTFM.to_owned()),
        ([.., "submit-listens"], []) => Some(paths::LISTENBRAINZ_SUBMIT.to_owned()),
        // Web Scrobbler posts to the URL as typed, and loses the play on a 401.
        (_, []) if is_listenbrainz_post => Some(paths::LISTENBRAINZ_SUBMIT.to_owned()),
        (_, rest @ [route, ..]) if LISTENBRAINZ_ROUTES.contains(route) => {
            Some(format!("/1/{}", rest.join("/")))
        }
        _ => None,
    }
}
