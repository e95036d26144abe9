//! The parameters that name a stretch of time.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use serde::Deserialize;
use utoipa::IntoParams;

use super::error::ApiError;
use super::extract::{Query, given};
use crate::model::{Period, Span};
use crate::server::App;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhenParameters {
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

/// A period, which `from` and `to` may narrow.
#[derive(Clone, Copy)]
pub struct When {
    pub period: Period,
    from: Option<DateTime<Utc>>,
    to: Option<DateTime<Utc>>,
}

impl FromRequestParts<App> for When {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Query(typed) = Query::<WhenParameters>::from_request_parts(parts, app).await?;
        let period = typed.period.unwrap_or_default().parse().map_err(ApiError::bad_request)?;
        let (from, to) = (parse_time("from", &typed.from)?, parse_time("to", &typed.to)?);
        if from.zip(to).is_some_and(|(from, to)| to < from) {
            return Err(ApiError::bad_request("to must not be before from"));
        }
        Ok(Self { period, from, to })
    }
}

impl When {
    pub fn span(self, now: DateTime<Utc>, time_zone: Tz) -> Span {
        self.period.span(now, time_zone).since(self.from).before(self.to)
    }

    pub fn is_narrowed(self) -> bool {
        self.from.or(self.to).is_some()
    }

    pub fn title(self, now: DateTime<Utc>, time_zone: Tz) -> String {
        if !self.is_narrowed() {
            return self.period.title();
        }
        let day = |time: DateTime<Utc>| time.with_timezone(&time_zone).date_naive();
        let Span { start, end } = self.span(now, time_zone);
        let last = day(end - TimeDelta::microseconds(1));
        if start == Span::ALL.start {
            return last.format("Up to %-d %b %Y").to_string();
        }
        if self.period == Period::All && self.to.is_none() {
            return day(start).format("Since %-d %b %Y").to_string();
        }
        Period::of_days(day(start), last.max(day(start))).title()
    }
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
