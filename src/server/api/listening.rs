//! What an account has listened to: top lists, listens and a summary, for any period.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use chrono::Utc;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::reads::{MAX_PAGE_ROWS, Paging, Reader};
use crate::card::ListenJson;
use crate::catalog::{Kind, Search};
use crate::model::{Period, Span};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Path, Query, given, parse_limit};
use crate::server::http::when::{When, WhenParameters};
use crate::store::{Bearer, Chart, ListenFilter, Ranked, Ranking, Summary};

const DEFAULT_TOP_ROWS: u32 = 10;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(top)).routes(routes!(listens)).routes(routes!(summary))
}

async fn span(when: When, app: &App, bearer: &Bearer) -> Result<Span, ApiError> {
    let time_zone = match when.period {
        Period::All | Period::LastDays(_) => chrono_tz::UTC,
        _ => app.store.account(&bearer.account_name).await?.time_zone.0,
    };
    Ok(when.span(Utc::now(), time_zone))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Ranks {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 10)]
    limit: Option<String>,
    /// How many rows to leave out at the top.
    #[param(value_type = Option<u32>, maximum = 4_294_967_295u32, default = 0)]
    offset: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filters {
    /// An id from `/v1/top/artists`.
    #[param(pattern = "^[0-9a-f]{16}$")]
    artist: Option<String>,
    /// An id from `/v1/top/albums`.
    #[param(pattern = "^[0-9a-f]{16}$")]
    album: Option<String>,
    /// An id from `/v1/top/tracks`.
    #[param(pattern = "^[0-9a-f]{16}$")]
    track: Option<String>,
    /// Words that must all occur in the title, artist or album, whatever their case or accents.
    #[param(max_length = 200)]
    q: Option<String>,
}

impl Filters {
    fn within(&self, span: Span) -> Result<ListenFilter, ApiError> {
        let mut entities = Vec::new();
        for (name, kind, id) in [
            ("artist", Kind::Artists, &self.artist),
            ("album", Kind::Albums, &self.album),
            ("track", Kind::Tracks, &self.track),
        ] {
            let id = given(id).map(str::parse).transpose();
            let id = id.map_err(|problem| ApiError::bad_request(format!("{name} {problem}")))?;
            entities.extend(id.map(|id| (kind, id)));
        }
        let search = Search::new(self.q.as_deref().unwrap_or_default());
        Ok(ListenFilter {
            span,
            entities,
            search: search.map_err(ApiError::bad_request)?,
            ..ListenFilter::default()
        })
    }
}

#[derive(Serialize, ToSchema)]
struct Top {
    top: Vec<Ranked>,
}

#[derive(Serialize, ToSchema)]
struct ListenPage<'a> {
    listens: Vec<ListenJson<'a>>,
    /// On all pages together.
    total: i64,
    /// Null on the last page.
    next: Option<String>,
}

/// List the most played artists, albums or tracks
#[utoipa::path(
    get, path = "/v1/top/{kind}", tag = "reads", params(("kind" = inline(Kind), Path), WhenParameters, Ranks),
    responses((status = 200, body = Top)),
)]
async fn top(
    State(app): State<App>,
    Reader(bearer): Reader,
    Path(kind): Path<Kind>,
    when: When,
    Query(ranks): Query<Ranks>,
) -> Result<Json<Top>, ApiError> {
    let limit = parse_limit(ranks.limit.as_deref(), DEFAULT_TOP_ROWS, MAX_PAGE_ROWS)?;
    let offset = given(&ranks.offset).map_or(Ok(0), str::parse);
    let offset =
        offset.map_err(|_| ApiError::bad_request("offset must be a whole number from 0"))?;
    let span = span(when, &app, &bearer).await?;
    let chart = Chart { account: bearer.account_id, kind, span };
    Ok(Json(Top { top: app.store.top(chart, Ranking::MostPlayed, limit, offset).await? }))
}

/// List the listens, newest first
#[utoipa::path(
    get, path = "/v1/listens", tag = "reads", params(WhenParameters, Filters, Paging),
    responses((status = 200, body = ListenPage)),
)]
async fn listens(
    State(app): State<App>,
    Reader(bearer): Reader,
    when: When,
    Query(filters): Query<Filters>,
    Query(paging): Query<Paging>,
) -> Result<Response, ApiError> {
    let filter = filters.within(span(when, &app, &bearer).await?)?;
    let (page, total) = app
        .store
        .find_listens(bearer.account_id, &filter, paging.after()?, paging.limit()?)
        .await?;
    let listens = page.rows.iter().map(ListenJson::new).collect();
    Ok(Json(ListenPage { listens, total, next: page.next }).into_response())
}

/// Count the listens, artists, albums and tracks of a period
#[utoipa::path(
    get, path = "/v1/summary", tag = "reads", params(WhenParameters), responses((status = 200, body = Summary)),
)]
async fn summary(
    State(app): State<App>,
    Reader(bearer): Reader,
    when: When,
) -> Result<Json<Summary>, ApiError> {
    let span = span(when, &app, &bearer).await?;
    Ok(Json(app.store.summary(bearer.account_id, span).await?))
}
