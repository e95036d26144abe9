//! Requests that match no route. A 404 or 405 would make a phone with a mistyped URL discard its
//! whole backlog, so whatever could be a batch gets a 401.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;

use crate::server::App;
use crate::server::http::credentials::{TOKEN_HEADER, has_token_scheme, presented_token};
use crate::server::http::error::ApiError;
use crate::server::http::extract::BaseUrl;
use crate::server::http::paths;

pub async fn unknown_path(
    State(app): State<App>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> ApiError {
    // A redirect turns a POST into a GET, but leaves its token.
    if could_be_a_batch(&method, uri.path()) || presented_token(&headers).is_ok() {
        return wrong_path(&app);
    }
    // Navidrome would take a body with no code for success.
    ApiError::not_found("there is no such route; /openapi.json lists them").with_retry_code()
}

pub async fn unknown_method(
    State(app): State<App>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> ApiError {
    let has_token = presented_token(&headers).is_ok() || has_token_scheme(&headers);
    let is_or_was_a_post = method == Method::POST || method == Method::GET;
    if could_be_a_batch(&method, uri.path()) || (is_or_was_a_post && has_token) {
        return wrong_path(&app);
    }
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
        .with_retry_code()
}

/// Sends a browser to the card. A batch that a redirect turned into a GET must not get its 200.
pub async fn root(State(app): State<App>, headers: HeaderMap) -> Response {
    if has_a_credential(&headers) {
        return wrong_path(&app).into_response();
    }
    // Relative, so that it holds under a proxy's path prefix.
    Redirect::to("now").into_response()
}

/// People open the URL that they gave their player, to see whether it is right.
pub async fn listenbrainz_root(BaseUrl(base): BaseUrl, headers: HeaderMap) -> Response {
    if has_a_credential(&headers) {
        return paths::wrong_path(Some(&base)).into_response();
    }
    let message = format!(
        "This is spinslip's ListenBrainz API. Give Navidrome {base}{}, Web Scrobbler {base}{}, and \
         most other players {base}, each with a token. {base}/admin/players has them all.",
        paths::LISTENBRAINZ,
        paths::LISTENBRAINZ_SUBMIT,
    );
    Json(json!({"message": message})).into_response()
}

fn has_a_credential(headers: &HeaderMap) -> bool {
    headers.contains_key(TOKEN_HEADER) || headers.contains_key("authorization")
}

fn could_be_a_batch(method: &Method, path: &str) -> bool {
    let is_admin = path == "/admin" || path.starts_with("/admin/");
    let is_ingest = [paths::INGEST, paths::SHORTCUT, paths::LISTENBRAINZ_SUBMIT].contains(&path)
        || paths::INGEST_ALIASES.contains(&path);
    is_ingest || (method == Method::POST && !is_admin)
}

fn wrong_path(app: &App) -> ApiError {
    paths::wrong_path(app.settings.public_url.as_deref())
}
