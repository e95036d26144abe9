//! The routes of the cards of top artists, albums and tracks.

use axum::Extension;
use axum::extract::{FromRequestParts, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use chrono::Utc;
use tokio::sync::OwnedSemaphorePermit;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::cache::CardOwner;
use super::covers::{CoversAs, covers_of};
use super::load::account_if;
use super::{CardPath, reply};
use crate::artwork::draw_jpeg;
use crate::card::{Layout, Look, LookParameters, TopCard, TopEntry, TopJson, TopParameters};
use crate::catalog::Kind;
use crate::model::Track;
use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::{Path, Query};
use crate::server::http::revalidate::revalidated;
use crate::server::http::when::{When, WhenParameters};
use crate::store::{Account, Chart, CoverSize, Ranking};

pub const DAYS_ARE_PRIVATE: &str = "single days are private here; choose a week, a month or a year";

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(top_html))
        .routes(routes!(top_json))
        .routes(routes!(top_svg))
        .routes(routes!(top_collage))
        .route("/top", get(top_html))
        .route("/top.json", get(top_json))
        .route("/top.svg", get(top_svg))
        .route("/top.jpg", get(top_collage))
}

/// Which chart is asked for, and in what look. It names no account.
pub struct TopRequest {
    kind: Kind,
    when: When,
    look: Look,
}

/// The same, for an account whose charts are public.
struct PublicTopRequest {
    request: TopRequest,
    account: Account,
    /// Where the account's public pages are, from the card's own URL.
    pages: String,
    _permit: OwnedSemaphorePermit,
}

impl FromRequestParts<App> for TopRequest {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Query(top) = Query::from_request_parts(parts, app).await?;
        let Query(typed) = Query::from_request_parts(parts, app).await?;
        Ok(Self {
            look: Look::of_top(&top, &typed).map_err(ApiError::bad_request)?,
            kind: top.kind().map_err(ApiError::bad_request)?,
            when: When::from_request_parts(parts, app).await?,
        })
    }
}

impl FromRequestParts<App> for PublicTopRequest {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Path(CardPath { account: name }) = Path::from_request_parts(parts, app).await?;
        let account = account_if(app, &name, |account| account.public_charts).await?;
        let request = TopRequest::from_request_parts(parts, app).await?;
        let when = request.when;
        if !account.public_history && (when.is_narrowed() || when.period.singles_out_days()) {
            return Err(ApiError::bad_request(DAYS_ARE_PRIVATE));
        }
        let pages = if parts.uri.path().starts_with("/u/") { "" } else { "u/me/" }.to_owned();
        Ok(Self { _permit: app.visitor_limit.acquire(account.id).await?, request, account, pages })
    }
}

impl TopRequest {
    /// The image for somebody who may see all of the account.
    pub async fn private_svg(
        &self,
        app: &App,
        account: &Account,
        headers: &HeaderMap,
    ) -> Result<Response, ApiError> {
        let card = self.load(app, account, true, self.look.rows(), self.images()).await?;
        Ok(reply::svg(headers, &card.content(self.look)))
    }

    fn images(&self) -> CoversAs {
        let is_large = self.look.embeds_large_covers();
        CoversAs::Images(if is_large { CoverSize::Large } else { CoverSize::Small })
    }

    async fn load(
        &self,
        app: &App,
        account: &Account,
        sees_history: bool,
        limit: u32,
        covers_as: CoversAs,
    ) -> Result<TopCard, ApiError> {
        let (kind, when, now, time_zone) = (self.kind, self.when, Utc::now(), account.time_zone.0);
        let span = match sees_history {
            true => when.span(now, time_zone),
            false => when.period.span_of_ended_days(now, time_zone),
        };
        let chart = Chart { account: account.id, kind, span };
        let ranked = app.store.top(chart, Ranking::MostPlayed, limit, 0).await?;
        let ids: Vec<_> = ranked.iter().map(|row| row.id).collect();
        let (samples, nothing) =
            (app.store.sample_tracks(account.id, &ids, span.end).await?, Track::default());
        let samples: Vec<_> = ids.iter().map(|id| samples.get(id).unwrap_or(&nothing)).collect();
        let covers = covers_of(app, account, &samples, covers_as).await?;
        let entries =
            ranked.into_iter().zip(samples).zip(covers).map(|((row, sample), cover)| TopEntry {
                id: row.id,
                name: row.name,
                artist: row.artist,
                listens: row.plays,
                cover,
                album: sample.album.clone(),
            });
        Ok(TopCard { kind, period: when.title(now, time_zone), entries: entries.collect() })
    }
}

impl PublicTopRequest {
    async fn load(&self, app: &App, limit: u32, covers_as: CoversAs) -> Result<TopCard, ApiError> {
        self.request.load(app, &self.account, self.account.public_history, limit, covers_as).await
    }

    fn answer(&self, response: Response) -> Result<Response, ApiError> {
        Ok((Extension(CardOwner(self.account.id)), response).into_response())
    }
}

/// A chart as a page, for a browser or an iframe
#[utoipa::path(
    get, path = "/u/{account}/top", tag = "card", params(CardPath, TopParameters, WhenParameters, LookParameters),
    responses((status = 200, body = String, content_type = "text/html")),
)]
async fn top_html(
    State(app): State<App>,
    headers: HeaderMap,
    asked: PublicTopRequest,
) -> Result<Response, ApiError> {
    let look = asked.request.look;
    let card = asked.load(&app, look.rows(), CoversAs::Links).await?;
    let content = card.linked_content(look, &asked.pages, asked.request.when.period);
    asked.answer(reply::html(&headers, &content))
}

/// A chart as JSON
#[utoipa::path(
    get, path = "/u/{account}/top.json", tag = "card", params(CardPath, TopParameters, WhenParameters, LookParameters),
    responses((status = 200, body = TopJson)),
)]
async fn top_json(
    State(app): State<App>,
    headers: HeaderMap,
    asked: PublicTopRequest,
) -> Result<Response, ApiError> {
    let card = asked.load(&app, asked.request.look.limit(), CoversAs::Links).await?;
    asked.answer(revalidated(&headers, "application/json", card.to_json()))
}

/// A chart as a self-contained image
#[utoipa::path(
    get, path = "/u/{account}/top.svg", tag = "card", params(CardPath, TopParameters, WhenParameters, LookParameters),
    responses((status = 200, body = String, content_type = "image/svg+xml")),
)]
async fn top_svg(
    State(app): State<App>,
    headers: HeaderMap,
    asked: PublicTopRequest,
) -> Result<Response, ApiError> {
    let look = asked.request.look;
    let card = asked.load(&app, look.rows(), asked.request.images()).await?;
    asked.answer(reply::svg(&headers, &card.content(look)))
}

/// A chart's covers side by side, with no text
#[utoipa::path(
    get, path = "/u/{account}/top.jpg", tag = "card", params(CardPath, TopParameters, WhenParameters, LookParameters),
    responses((status = 200, content_type = "image/jpeg")),
)]
async fn top_collage(
    State(app): State<App>,
    headers: HeaderMap,
    mut asked: PublicTopRequest,
) -> Result<Response, ApiError> {
    // A collage is always a grid, and so has a grid's default size and its large covers.
    asked.request.look.layout = Layout::Grid;
    let look = asked.request.look;
    let card = asked.load(&app, look.limit(), asked.request.images()).await?;
    let jpeg = draw_jpeg(move || card.to_collage(&look)).await;
    let jpeg = jpeg.map_err(|_| Retryable::Unavailable("the picture could not be drawn"))?;
    asked.answer(revalidated(&headers, "image/jpeg", jpeg))
}
