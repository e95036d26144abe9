//! The card's routes, which need no credential.

use axum::extract::FromRequestParts;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use chrono::Utc;
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::error::ApiError;
use super::extract::{Path, Query, parse_limit};
use crate::card::{Card, CardJson};
use crate::store::{AccountName, StoreError};

const DEFAULT_ROWS: u32 = 10;
const MAX_ROWS: u32 = 50;

/// No script and no fetch. Any site may frame it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'";

/// Each of these is also served without the prefix, for the account `me`.
pub const ACCOUNT_PREFIX: &str = "/u/{account}";

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(card_html))
        .routes(routes!(card_json))
        .routes(routes!(card_svg))
        .route("/now", get(card_html))
        .route("/now.json", get(card_json))
        .route("/now.svg", get(card_svg))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Whose {
    #[serde(default = "AccountName::me")]
    account: AccountName,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Look {
    /// How many plays to show.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 50, default = 10)]
    limit: Option<String>,
}

/// A handler that takes a `Card` runs only for a public account.
impl FromRequestParts<App> for Card {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Path(whose) = Path::<Whose>::from_request_parts(parts, app).await?;
        let Query(look) = Query::<Look>::from_request_parts(parts, app).await?;
        let limit = parse_limit(look.limit.as_deref(), DEFAULT_ROWS, MAX_ROWS)?;
        let account = match app.store.account(&whose.account).await {
            Ok(account) if account.public => account,
            // One reply for both, so that it does not tell which private accounts exist.
            Ok(_) | Err(StoreError::NotFound(_)) => {
                return Err(ApiError::not_found("there is no public account of that name"));
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Self {
            plays: app.store.recent_plays(account.id, limit).await?,
            account: account.name.to_string(),
            now: Utc::now(),
            time_zone: account.time_zone.0,
        })
    }
}

/// The card as a page, for a browser or an iframe
#[utoipa::path(
    get, path = "/u/{account}/now", tag = "card", params(Whose, Look),
    responses((status = 200, body = String, content_type = "text/html")),
)]
async fn card_html(request_headers: HeaderMap, card: Card) -> Response {
    revalidated(&request_headers, "text/html; charset=utf-8", card.to_html())
}

/// The card as JSON
#[utoipa::path(
    get, path = "/u/{account}/now.json", tag = "card", params(Whose, Look),
    responses((status = 200, body = CardJson)),
)]
async fn card_json(request_headers: HeaderMap, card: Card) -> Response {
    revalidated(&request_headers, "application/json", card.to_json())
}

/// The card as a self-contained image
#[utoipa::path(
    get, path = "/u/{account}/now.svg", tag = "card", params(Whose, Look),
    responses((status = 200, body = String, content_type = "image/svg+xml")),
)]
async fn card_svg(request_headers: HeaderMap, card: Card) -> Response {
    revalidated(&request_headers, "image/svg+xml; charset=utf-8", card.to_svg())
}

/// A reply that caches must check before each reuse, so that no play or age goes stale in one.
fn revalidated(request_headers: &HeaderMap, content_type: &'static str, body: String) -> Response {
    let etag = format!("\"{}\"", hex::encode(&Sha256::digest(&body)[..16]));
    let etag: ETag = etag.parse().expect("hex in quotes is an entity tag");
    let condition = request_headers.typed_get::<IfNoneMatch>();
    let mut response = if condition.is_some_and(|condition| !condition.precondition_passes(&etag)) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        ([(CONTENT_TYPE, content_type), (CONTENT_SECURITY_POLICY, POLICY)], body).into_response()
    };
    response.headers_mut().typed_insert(etag);
    ([(CACHE_CONTROL, "no-cache")], response).into_response()
}
