//! The owner's pages.
//!
//! They all sit directly under `/admin/` and link to each other relatively, so they work under a
//! proxy's path prefix.

mod calendar;
mod charts;
mod configurator;
mod history;
mod library;
mod players;
mod rejected;
mod reply;
mod session;
mod settings;
mod sign_in;
mod tokens;
mod transfer;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_FRAME_OPTIONS};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use crate::server::App;
use crate::server::http::revalidate::{JAVASCRIPT, revalidated};

pub const SIGN_IN_PATH: &str = "/admin/sign-in";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const STYLE: &str = include_str!("../../../templates/pages/pages.css");
const SCRIPT: &str = include_str!("../../../templates/pages/pages.js");

pub fn routes() -> Router<App> {
    Router::new()
        .route("/admin", get(Redirect::to("admin/card")))
        .route("/admin/", get(Redirect::to("card")))
        .route(SIGN_IN_PATH, get(sign_in::show).post(sign_in::submit))
        .route("/admin/sign-out", post(sign_in::sign_out))
        .route("/admin/card", get(configurator::show))
        .route("/admin/history", get(history::show).post(history::delete))
        .route("/admin/charts", get(charts::show))
        .route("/admin/library", get(library::show))
        .route("/admin/players", get(players::show))
        .route("/admin/tokens", get(tokens::show).post(tokens::act))
        .route("/admin/rejected", get(rejected::show).post(rejected::act))
        .route("/admin/transfer", get(transfer::show).post(transfer::undo))
        .route(
            "/admin/upload",
            get(transfer::show)
                .post(transfer::upload)
                .layer(DefaultBodyLimit::max(transfer::MAX_UPLOAD_BYTES)),
        )
        .route("/admin/export", get(transfer::download))
        .route("/admin/settings", get(settings::show).post(settings::save))
        .route(
            "/admin/pages.css",
            get(async |headers: HeaderMap| revalidated(&headers, "text/css; charset=utf-8", STYLE)),
        )
        .route(
            "/admin/pages.js",
            get(async |headers: HeaderMap| revalidated(&headers, JAVASCRIPT, SCRIPT)),
        )
        .route_layer(map_response(add_security_headers))
}

/// No frame around these pages, nothing in them from elsewhere, and no sign-in link in a `Referer`.
async fn add_security_headers(response: Response) -> impl IntoResponse {
    (
        [
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_FRAME_OPTIONS, "DENY"),
            (REFERRER_POLICY, "no-referrer"),
        ],
        response,
    )
}
