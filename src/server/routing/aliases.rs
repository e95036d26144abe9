//! URL aliases. Every player wants its URL typed differently, so the usual mistakes are accepted.

use axum::extract::Request;
use axum::http::{Method, Uri};

use crate::server::http::credentials::has_token_scheme;
use crate::server::http::paths;

/// What a base URL may end in, any number of times, before a client adds its own part.
const BASE_SEGMENTS: [&str; 11] = [
    "apis",
    "listenbrainz",
    "audioscrobbler",
    "audioscrobbler_legacy",
    "lastfm",
    "1",
    "1.2",
    "2.0",
    "submit-listens",
    "v1",
    "ingest",
];

const LISTENBRAINZ_ROUTES: [&str; 6] =
    ["validate-token", "playing-now", "user", "stats", "feedback", "delete-listen"];

/// Rewrites the request's path before it is routed. A redirect would turn a POST into a GET.
pub fn resolve_alias<B>(mut request: Request<B>) -> Request<B> {
    let is_listenbrainz_post =
        request.method() == Method::POST && has_token_scheme(request.headers());
    if let Some(path) = canonical_path(request.uri(), is_listenbrainz_post) {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        if let Ok(uri) = Uri::try_from(path + &query) {
            *request.uri_mut() = uri;
        }
    }
    request
}

fn canonical_path(uri: &Uri, is_listenbrainz_post: bool) -> Option<String> {
    let is_handshake =
        || uri.query().is_some_and(|query| query.split('&').any(|it| it == "hs=true"));
    let segments: Vec<&str> = uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let base_length = segments.iter().take_while(|segment| BASE_SEGMENTS.contains(segment)).count();
    match segments.split_at(base_length) {
        (_, []) if is_handshake() => Some(paths::AUDIOSCROBBLER.to_owned()),
        ([.., "2.0"], []) => Some(paths::LASTFM.to_owned()),
        ([.., "submit-listens"], []) => Some(paths::LISTENBRAINZ_SUBMIT.to_owned()),
        // Web Scrobbler posts to the URL as typed, and loses the play on a 401.
        (_, []) if is_listenbrainz_post => Some(paths::LISTENBRAINZ_SUBMIT.to_owned()),
        ([.., "1.2"], []) => Some(paths::AUDIOSCROBBLER.to_owned()),
        ([.., "1"], []) => Some(paths::LISTENBRAINZ.to_owned()),
        (_, rest @ [route, ..]) if LISTENBRAINZ_ROUTES.contains(route) => {
            Some(format!("/1/{}", rest.join("/")))
        }
        _ => None,
    }
}
