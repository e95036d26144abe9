//! The body of a POST that is not for plays.

use axum::extract::{FromRequest, Request};
use serde::de::DeserializeOwned;

use super::Failure;
use crate::json::{Fields, mended};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::small_body;
use crate::server::http::paths::wrong_path;

/// Plays that are sent here by mistake get the answer on which their sender keeps them, and so
/// does whatever is large enough to be a batch.
pub struct NoPlays<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for NoPlays<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &App) -> Result<Self, Failure> {
        let misaddressed = || wrong_path(app.settings.public_url.as_deref());
        let body = small_body(request, app).await;
        let text = mended(&body.map_err(|it| if it.is_retryable() { it } else { misaddressed() })?);
        let fields = Fields::parse(&text);
        let fields =
            fields.ok_or_else(|| ApiError::bad_request("the body must be a JSON object"))?;
        if ["plays", "song_stats", "payload"].iter().any(|key| fields.raw(key).is_some()) {
            return Err(misaddressed().into());
        }
        Ok(Self(serde_json::from_str(&text).map_err(ApiError::bad_request)?))
    }
}
