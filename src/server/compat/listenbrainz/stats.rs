//! The most played artists, releases and recordings.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chrono::{Datelike, Days, Months, NaiveDate, Utc};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Failure;
use super::reader::{Paging, Reader, User};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Path, Query, given};
use crate::store::{Chart, Ranked, Ranking};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(top_statistics))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Subject {
    /// `artists`, `releases` or `recordings`.
    #[param(pattern = "^(artists|releases|recordings)$")]
    kind: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RangeQuery {
    /// `all_time` by default. Those without `this_` are the last that has ended.
    #[param(pattern = "^(all_time|(this_)?(week|month|year)|quarter|half_yearly)$")]
    range: Option<String>,
}

/// List the most played artists, releases or recordings
#[utoipa::path(
    get, path = "/1/stats/user/{name}/{kind}", tag = "listenbrainz",
    params(User, Subject, RangeQuery, Paging), security(("listenbrainz_token" = []), ()),
    responses((status = 200, body = Object), (status = 204, description = "Nothing was played in the range.")),
)]
async fn top_statistics(
    State(app): State<App>,
    reader: Reader,
    Path(Subject { kind: plural }): Path<Subject>,
    range: Result<Query<RangeQuery>, ApiError>,
    paging: Result<Query<Paging>, ApiError>,
) -> Result<Response, Failure> {
    let account = reader.account(&app, |account| account.public_history).await?;
    let (kind, total_key, name_key) = match plural.as_str() {
        "artists" => (Kind::Artists, "total_artist_count", "artist_name"),
        "releases" => (Kind::Albums, "total_release_count", "release_name"),
        "recordings" => (Kind::Tracks, "total_recording_count", "track_name"),
        _ => return Err(ApiError::not_found("there are artists, releases and recordings").into()),
    };
    let (Query(RangeQuery { range }), (count, offset)) = (range?, paging?.0.read()?);
    let (range, now, time_zone) =
        (given(&range).unwrap_or("all_time"), Utc::now(), account.time_zone.0);
    let span = period(range, now.with_timezone(&time_zone).date_naive())?.span(now, time_zone);

    let summary = app.store.summary(account.id, span).await?;
    let total = [summary.artists, summary.albums, summary.tracks][kind as usize];
    if total == 0 {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let chart = Chart { account: account.id, kind, span };
    let rows = app.store.top(chart, Ranking::MostPlayed, count, offset).await?;
    let row = |Ranked { name, artist, plays, .. }: &Ranked| {
        let mut row = json!({"listen_count": plays, "artist_name": artist, "artist_mbids": []});
        row[name_key] = json!(name);
        row
    };
    Ok(Json(json!({"payload": {
        plural: rows.iter().map(row).collect::<Value>(),
        total_key: total,
        "count": rows.len(),
        "offset": offset,
        "range": range,
        "from_ts": span.start.timestamp(),
        "to_ts": span.end.min(now).timestamp(),
        "last_updated": now.timestamp(),
        "user_id": account.name,
    }}))
    .into_response())
}

fn period(range: &str, today: NaiveDate) -> Result<Period, ApiError> {
    // The year is cut into parts of so many months, and the last part that has ended is taken.
    let last_whole = |months: u32| {
        let next = today - Days::new(today.day0().into()) - Months::new(today.month0() % months);
        Period::Range(next - Months::new(months), next - Days::new(1))
    };
    Ok(match range {
        "all_time" => Period::All,
        "this_week" => Period::week_of(today),
        "this_month" => Period::month_of(today),
        "this_year" => Period::year_of(today),
        "week" => Period::week_of(today - Days::new(7)),
        "month" => last_whole(1),
        "quarter" => last_whole(3),
        "half_yearly" => last_whole(6),
        "year" => last_whole(12),
        _ => {
            return Err(ApiError::bad_request(
                "range is this_week, this_month, this_year, week, month, quarter, half_yearly, \
                 year or all_time",
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_without_this_is_the_last_that_has_ended() {
        let named = |range| period(range, "2026-05-31".parse().unwrap()).unwrap().to_string();
        assert_eq!(named("this_week"), "2026-W22");
        assert_eq!(named("week"), "2026-W21");
        assert_eq!(named("month"), "2026-04-01..2026-04-30");
        assert_eq!(named("quarter"), "2026-01-01..2026-03-31");
        assert_eq!(named("half_yearly"), "2025-07-01..2025-12-31");
        assert_eq!(named("year"), "2025-01-01..2025-12-31");
    }
}
