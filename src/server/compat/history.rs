//! Who may read an account's history through these APIs, and which part of it they ask for.

use axum::http::StatusCode;
use chrono::{DateTime, Utc};

use crate::model::Span;
use crate::server::AppState;
use crate::server::http::error::ApiError;
use crate::store::{Account, AccountName, Bearer, StoreError};

/// The named account, if it is the bearer's own or `is_open` to anybody.
pub async fn readable_account(
    app: &AppState,
    bearer: Option<&Bearer>,
    name: &str,
    is_open: fn(&Account) -> bool,
) -> Result<Account, ApiError> {
    if let Ok(name) = AccountName::try_from(name.to_ascii_lowercase()) {
        match app.store.account(&name).await {
            Ok(account)
                if is_open(&account)
                    || bearer.is_some_and(|bearer| bearer.account_id == account.id) =>
            {
                return Ok(account);
            }
            Ok(_) | Err(StoreError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    // One reply for a closed account and an unknown one, so that it does not tell which exist.
    Err(match bearer {
        Some(bearer) => ApiError::not_found(format!(
            "no such user; this token's user name is {}",
            bearer.account_name
        )),
        None => ApiError::new(
            StatusCode::UNAUTHORIZED,
            "reading this history needs its account's token",
        ),
    })
}

/// The plays so far whose Unix second is from `first` to `last`, both included.
pub fn seconds_span(first: Option<i64>, last: Option<i64>) -> Span {
    let time = |seconds: i64| {
        DateTime::from_timestamp(seconds.max(0), 0).unwrap_or(DateTime::<Utc>::MAX_UTC)
    };
    Span::so_far(Utc::now())
        .since(time(first.unwrap_or(0)))
        .before(time(last.unwrap_or(i64::MAX).saturating_add(1)))
}

pub fn whole_number(name: &str, text: Option<&str>) -> Result<Option<i64>, ApiError> {
    let parsed = text.filter(|text| !text.is_empty()).map(str::parse).transpose();
    parsed.map_err(|_| ApiError::bad_request(format!("{name} must be a whole number")))
}
