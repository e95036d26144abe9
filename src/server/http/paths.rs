//! The paths that take plays.

use axum::http::StatusCode;

use super::error::ApiError;

pub const INGEST: &str = "/v1/ingest";

/// The last two have the shape of a Supabase function's URL.
pub const INGEST_ALIASES: [&str; 3] =
    ["/v1/ingest/", "/functions/v1/ingest", "/functions/v1/ingest/"];

pub const SHORTCUT: &str = "/v1/shortcut";

pub const LISTENBRAINZ_SUBMIT: &str = "/1/submit-listens";

pub const LISTENBRAINZ: &str = "/1/";

pub const LASTFM: &str = "/2.0/";

/// Where a Last.fm player sends its listener to approve it.
pub const LASTFM_APPROVAL: &str = "/api/auth/";

pub const AUDIOSCROBBLER: &str = "/1.2/";

/// The answer to plays that were sent anywhere else. A phone keeps its batch on a 401.
pub fn wrong_path(public_url: Option<&str>) -> ApiError {
    let base = public_url.unwrap_or_default();
    let message = format!(
        "nothing was stored: plays go in a POST to {base}{INGEST}, ListenBrainz listens to \
         {base}{LISTENBRAINZ_SUBMIT}, and Last.fm calls to {base}{LASTFM}; Audioscrobbler players \
         sign in at {base}{AUDIOSCROBBLER}"
    );
    ApiError::new(StatusCode::UNAUTHORIZED, message).with_retry_code()
}
