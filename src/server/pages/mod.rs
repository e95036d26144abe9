//! The pages, for whoever signs in and for visitors.
//!
//! They all sit directly under `/admin/` or `/u/{account}/` and link to each other relatively, so
//! they work under a proxy's path prefix. What a handler takes says whom it is for: a `Viewer`, a
//! `Session` or an `OwnerSession`.

mod access;
mod connections;
mod editing;
pub mod error_page;
mod forms;
mod link;
mod listening;
mod reply;
mod setup;
mod viewer;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_FRAME_OPTIONS};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

pub use self::access::{Passwords, SIGN_IN_PATH};
use crate::server::App;
use crate::server::http::credentials::is_from_a_player;
use crate::server::http::extract::Path;
use crate::server::http::paths;
use crate::server::http::revalidate::{JAVASCRIPT, revalidated};
use crate::store::AccountName;

/// No frame around these pages, nothing in them from elsewhere, and no sign-in link in a `Referer`.
const SECURITY_HEADERS: [(HeaderName, &str); 3] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (X_FRAME_OPTIONS, "DENY"),
    (REFERRER_POLICY, "no-referrer"),
];

const STYLE: &str = concat!(
    include_str!("../../../templates/pages/style/base.css"),
    include_str!("../../../templates/pages/style/forms.css"),
    include_str!("../../../templates/pages/style/music.css"),
    include_str!("../../../templates/pages/style/charts.css"),
);
const SCRIPT: &str = include_str!("../../../templates/pages/pages.js");
const APPLE_SCRIPT: &str = include_str!("../../../templates/pages/apple.js");
const ICON: &str = include_str!("../../../templates/pages/icon.svg");
const CMUS_HOOK: &str = include_str!("../../../docs/examples/cmus-hook.sh");
const PLAYERCTL_HOOK: &str = include_str!("../../../docs/examples/playerctl-hook.sh");

pub fn signed_in_routes(app: &App) -> Router<App> {
    Router::new()
        .route("/admin", get(Redirect::to("admin/home")))
        .route("/admin/", get(Redirect::to("home")))
        .route("/admin/home", get(listening::home))
        .route("/admin/top.svg", get(listening::top_picture))
        .route("/admin/loves", forms::once(listening::set_love))
        .merge(listening::routes("/admin"))
        .merge(access::routes())
        .merge(connections::routes())
        .merge(editing::routes())
        .merge(setup::routes())
        .merge(forms::routes())
        .merge(assets("/admin"))
        .route_layer(from_fn_with_state(app.clone(), guard))
}

pub fn visitor_routes(app: &App) -> Router<App> {
    let without_slash = async |Path(name): Path<AccountName>| Redirect::to(&format!("../{name}"));
    Router::new()
        .route("/u/{account}", get(listening::home))
        .merge(listening::routes("/u/{account}"))
        .route("/u/{account}/", get(without_slash))
        .merge(assets(""))
        .route_layer(from_fn_with_state(app.clone(), guard))
}

fn assets(folder: &str) -> Router<App> {
    let files = [
        ("pages.css", "text/css; charset=utf-8", STYLE),
        ("pages.js", JAVASCRIPT, SCRIPT),
        ("apple.js", JAVASCRIPT, APPLE_SCRIPT),
        ("icon.svg", "image/svg+xml", ICON),
        ("cmus-hook.sh", "text/x-shellscript", CMUS_HOOK),
        ("playerctl-hook.sh", "text/x-shellscript", PLAYERCTL_HOOK),
    ];
    files.into_iter().fold(Router::new(), |router, (name, content_type, text)| {
        let file = async move |headers: HeaderMap| revalidated(&headers, content_type, text);
        router.route(&format!("{folder}/{name}"), get(file))
    })
}

/// A batch that is sent to a page by mistake must get no 200, also once a redirect has made it a GET.
async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    if is_from_a_player(request.headers()) {
        return paths::wrong_path(app.settings.public_url.as_deref()).into_response();
    }
    let mut response = next.run(request).await;
    // A card brings its own policy, which lets it have styles and covers inside it.
    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
