//! The routes of the card of recent listens, and of their feed.

use axum::Extension;
use axum::extract::{FromRequestParts, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use chrono::Utc;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::cache::CardOwner;
use super::covers::CoversAs;
use super::load::{load_card, public_account};
use super::{CardPath, reply};
use crate::card::{CardJson, Look, LookParameters, MAX_LIMIT, NowParameters, atom_feed};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{BaseUrl, Path, Query};
use crate::server::http::revalidate::revalidated;
use crate::store::{AccountName, CoverSize};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(card_html))
        .routes(routes!(card_json))
        .routes(routes!(card_svg))
        .routes(routes!(feed))
        .route("/now", get(card_html))
        .route("/now.json", get(card_json))
        .route("/now.svg", get(card_svg))
        .route("/feed.atom", get(feed))
}

pub struct CardRequest {
    pub account: AccountName,
    pub look: Look,
}

impl FromRequestParts<App> for CardRequest {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Path(CardPath { account }) = Path::from_request_parts(parts, app).await?;
        let Query(now) = Query::from_request_parts(parts, app).await?;
        let Query(typed) = Query::from_request_parts(parts, app).await?;
        Ok(Self { account, look: Look::of_now(&now, &typed).map_err(ApiError::bad_request)? })
    }
}

/// The card as a page, for a browser or an iframe
#[utoipa::path(
    get, path = "/u/{account}/now", tag = "card", params(CardPath, NowParameters, LookParameters),
    responses((status = 200, body = String, content_type = "text/html")),
)]
async fn card_html(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let (owner, card) = load_card(&app, &account, look.rows(), CoversAs::Links).await?;
    Ok((Extension(CardOwner(owner.id)), reply::html(&headers, &card.content(look))).into_response())
}

/// The card as JSON
#[utoipa::path(
    get, path = "/u/{account}/now.json", tag = "card", params(CardPath, NowParameters, LookParameters),
    responses((status = 200, body = CardJson)),
)]
async fn card_json(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let (owner, card) = load_card(&app, &account, look.limit(), CoversAs::Links).await?;
    let json = revalidated(&headers, "application/json", card.to_json(look.limit()));
    Ok((Extension(CardOwner(owner.id)), json).into_response())
}

/// The card as a self-contained image
#[utoipa::path(
    get, path = "/u/{account}/now.svg", tag = "card", params(CardPath, NowParameters, LookParameters),
    responses((status = 200, body = String, content_type = "image/svg+xml")),
)]
async fn card_svg(
    State(app): State<App>,
    headers: HeaderMap,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    let covers_as = CoversAs::Images(CoverSize::Small);
    let (owner, card) = load_card(&app, &account, look.rows(), covers_as).await?;
    Ok((Extension(CardOwner(owner.id)), reply::svg(&headers, &card.content(look))).into_response())
}

/// The 50 newest listens as an Atom feed
#[utoipa::path(
    get, path = "/u/{account}/feed.atom", tag = "card", params(CardPath),
    responses((status = 200, body = String, content_type = "application/atom+xml")),
)]
async fn feed(
    State(app): State<App>,
    headers: HeaderMap,
    BaseUrl(base_url): BaseUrl,
    Path(CardPath { account: name }): Path<CardPath>,
) -> Result<Response, ApiError> {
    let account = public_account(&app, &name).await?;
    let listens = app.store.recent_listens(account.id, Utc::now(), MAX_LIMIT).await?;
    let folder_url = format!("{base_url}/u/{name}");
    let feed = atom_feed(&name.to_string(), &folder_url, account.created_at, &listens);
    Ok(revalidated(&headers, "application/atom+xml; charset=utf-8", feed))
}
