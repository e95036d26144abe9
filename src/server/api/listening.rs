//! What an account has listened to: top lists, listens and a summary, for any period.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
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
use crate::server::http::extract::{Path, Query, parse_limit};
use crate::store::{Bearer, Chart, ListenFilter, Ranked, Ranking, Summary};

const DEFAULT_TOP_ROWS: u32 = 10;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(top)).routes(routes!(listens)).routes(routes!(summary))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct When {
    /// `7d`, `30d`, `365d`, `all`, or a year, month, ISO week or day in the account's time zone:
    /// `2025`, `2025-11`, `2025-W45`, `2025-11-03`.
    #[param(default = "all")]
    period: Option<String>,
    #[param(format = DateTime)]
    from: Option<String>,
    /// Exclusive.
    #[param(format = DateTime)]
    to: Option<String>,
}

impl When {
    async fn span(&self, app: &App, bearer: &Bearer) -> Result<Span, ApiError> {
        let period = self.period.as_deref().unwrap_or_default();
        let period: Period = period.parse().map_err(ApiError::bad_request)?;
        let (from, to) = (parse_time("from", &self.from)?, parse_time("to", &self.to)?);
        if from.zip(to).is_some_and(|(from, to)| to < from) {
            return Err(ApiError::bad_request("to must not be before from"));
        }
        let time_zone = match period {
            Period::All | Period::LastDays(_) => chrono_tz::UTC,
            _ => app.store.account(&bearer.account_name).await?.time_zone.0,
        };
        Ok(period.span(Utc::now(), time_zone).since(from).before(to))
    }
}

/// A parameter that is empty is absent, as a form sends it.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// A `+` that was typed into a URL arrives as a space.
fn parse_time(name: &str, text: &Option<String>) -> Result<Option<DateTime<Utc>>, ApiError> {
    let parse = |text: &str| {
        let time = DateTime::parse_from_rfc3339(text);
        time.or_else(|_| DateTime::parse_from_rfc3339(&text.replace(' ', "+")))
    };
    let time = given(text).map(parse).transpose().map_err(|_| {
        ApiError::bad_request(format!("{name} must be a time such as 2025-11-03T18:00:00Z"))
    })?;
    Ok(time.map(|time| time.to_utc()))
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
    get, path = "/v1/top/{kind}", tag = "reads", params(("kind" = inline(Kind), Path), When, Ranks),
    responses((status = 200, body = Top)),
)]
async fn top(
    State(app): State<App>,
    Reader(bearer): Reader,
    Path(kind): Path<Kind>,
    Query(when): Query<When>,
    Query(ranks): Query<Ranks>,
) -> Result<Json<Top>, ApiError> {
    let limit = parse_limit(ranks.limit.as_deref(), DEFAULT_TOP_ROWS, MAX_PAGE_ROWS)?;
    let offset = given(&ranks.offset).map_or(Ok(0), str::parse);
    let offset =
        offset.map_err(|_| ApiError::bad_request("offset must be a whole number from 0"))?;
    let span = when.span(&app, &bearer).await?;
    let chart = Chart { account: bearer.account_id, kind, span };
    Ok(Json(Top { top: app.store.top(chart, Ranking::MostPlayed, limit, offset).await? }))
}

/// List the listens, newest first
#[utoipa::path(
    get, path = "/v1/listens", tag = "reads", params(When, Filters, Paging),
    responses((status = 200, body = ListenPage)),
)]
async fn listens(
    State(app): State<App>,
    Reader(bearer): Reader,
    Query(when): Query<When>,
    Query(filters): Query<Filters>,
    Query(paging): Query<Paging>,
) -> Result<Response, ApiError> {
    let filter = filters.within(when.span(&app, &bearer).await?)?;
    let (page, total) = app
        .store
        .find_listens(bearer.account_id, &filter, paging.after()?, paging.limit()?)
        .await?;
    let listens = page.rows.iter().map(ListenJson::new).collect();
    Ok(Json(ListenPage { listens, total, next: page.next }).into_response())
}

/// Count the listens, artists, albums and tracks of a period
#[utoipa::path(
    get, path = "/v1/summary", tag = "reads", params(When), responses((status = 200, body = Summary)),
)]
async fn summary(
    State(app): State<App>,
    Reader(bearer): Reader,
    Query(when): Query<When>,
) -> Result<Json<Summary>, ApiError> {
    let span = when.span(&app, &bearer).await?;
    Ok(Json(app.store.summary(bearer.account_id, span).await?))
}
