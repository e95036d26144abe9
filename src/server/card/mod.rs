//! The card's routes, which need no credential.

pub mod cache;
pub mod covers;
mod live;
mod load;
mod viewers;

use std::convert::Infallible;

use axum::Extension;
use axum::extract::{FromRequestParts, State};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFRESH, VARY};
use axum::http::request::Parts;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::routing::get;
use futures_util::StreamExt;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::cache::CardCache;
use self::cache::is_opened_alone;
use self::covers::CoversAs;
use self::load::{load_card, public_account};
pub use self::viewers::Viewers;
use crate::card::{CardJson, Look, LookParameters, Setting};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Path, Query};
use crate::server::http::revalidate::{JAVASCRIPT, revalidated};
use crate::store::AccountName;

/// The card may run no script, since it shares its origin with the owner's pages. Any site may frame it.
const POLICY: &str =
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; base-uri 'none'";

const ELEMENT_SCRIPT: &str = include_str!("../../../templates/card/element.js");

/// Each route under this is also served without it, for the account `me`.
pub const ACCOUNT_PREFIX: &str = "/u/{account}";

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(card_html))
        .routes(routes!(card_json))
        .routes(routes!(card_svg))
        .routes(routes!(card_events))
        .routes(routes!(element_script))
        .route("/now", get(card_html))
        .route("/now.json", get(card_json))
        .route("/now.svg", get(card_svg))
        .route("/now.events", get(card_events))
        .merge(covers::routes())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct CardPath {
    #[serde(default = "AccountName::me")]
    account: AccountName,
}

struct CardRequest {
    account: AccountName,
    look: Look,
}

impl FromRequestParts<App> for CardRequest {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Path(CardPath { account }) = Path::from_request_parts(parts, app).await?;
        let Query(typed) = Query::<LookParameters>::from_request_parts(parts, app).await?;
        Ok(Self { account, look: Look::try_from(&typed).map_err(ApiError::bad_request)? })
    }
}

/// The card as a page, for a browser or an iframe
#[utoipa::path(
    get, path = "/u/{account}/now", tag = "card", params(CardPath, LookParameters),
    responses((status = 200, body = String, content_type = "text/html")),
)]
async fn card_html(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let (owner, card) = load_card(&app, &account, look.rows(), CoversAs::Links).await?;
    let setting = if is_opened_alone(&headers) { Setting::Alone } else { Setting::Embedded };
    let page = revalidated(&headers, "text/html; charset=utf-8", card.to_html(&look, setting));
    // With no script, only a reload ends "now playing" in a page that is left open.
    let refresh = (look.refresh_seconds > 0).then_some([(REFRESH, look.refresh_seconds)]);
    let fixed = [(CONTENT_SECURITY_POLICY, POLICY), (VARY, "sec-fetch-dest")];
    Ok((Extension(owner), fixed, refresh, page).into_response())
}

/// The card as JSON
#[utoipa::path(
    get, path = "/u/{account}/now.json", tag = "card", params(CardPath, LookParameters),
    responses((status = 200, body = CardJson)),
)]
async fn card_json(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let (owner, card) = load_card(&app, &account, look.limit, CoversAs::Links).await?;
    let json = revalidated(&headers, "application/json", card.to_json(look.limit));
    Ok((Extension(owner), json).into_response())
}

/// The card as a self-contained image
#[utoipa::path(
    get, path = "/u/{account}/now.svg", tag = "card", params(CardPath, LookParameters),
    responses((status = 200, body = String, content_type = "image/svg+xml")),
)]
async fn card_svg(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let (owner, card) = load_card(&app, &account, look.rows(), CoversAs::Images).await?;
    let image = revalidated(&headers, "image/svg+xml; charset=utf-8", card.to_svg(&look));
    Ok((Extension(owner), [(CONTENT_SECURITY_POLICY, POLICY)], image).into_response())
}

/// The card's JSON as server-sent events: at once, and after each change
#[utoipa::path(
    get, path = "/u/{account}/now.events", tag = "card", params(CardPath, LookParameters),
    responses((status = 200, body = String, content_type = "text/event-stream")),
)]
async fn card_events(
    State(app): State<App>,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    public_account(&app, &account).await?;
    let changes = live::changes(&app, account, look.limit)?;
    let events = changes.map(|json| Ok::<_, Infallible>(Event::default().data(json)));
    let unbuffered_by_nginx = [("x-accel-buffering", "no")];
    Ok((unbuffered_by_nginx, Sse::new(events).keep_alive(KeepAlive::new())).into_response())
}

/// The script that defines the `<spinslip-card>` element
#[utoipa::path(
    get, path = "/card.js", tag = "card",
    responses((status = 200, body = String, content_type = "text/javascript")),
)]
async fn element_script(headers: HeaderMap) -> Response {
    revalidated(&headers, JAVASCRIPT, ELEMENT_SCRIPT)
}
