//! The route for an iOS Shortcut, which has no ids to give, and shows a reply but not its status.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::ingest::{CheckedScrobbles, sent_through};
use crate::json::{Fields, mended};
use crate::model::Fault;
use crate::server::App;
use crate::server::compat::sender::authenticate_sender;
use crate::server::http::credentials::presented_token;
use crate::server::http::error::{ApiError, ErrorBody, Retryable};
use crate::server::http::extract::read_body;
use crate::server::http::paths::{SHORTCUT, wrong_path};
use crate::services::shortcut::{SOURCE, read};
use crate::wire::Receipt;

const MAX_BODY_BYTES: usize = 1024 * 1024;

pub fn routes() -> OpenApiRouter<App> {
    let documented = OpenApiRouter::new().routes(routes!(send_from_shortcut));
    documented.route(&format!("{SHORTCUT}/"), post(send_from_shortcut))
}

// The document shows only the guide's fields. `read` takes more.
#[derive(ToSchema)]
#[expect(dead_code)]
struct ShortcutSong {
    title: String,
    artist: Option<String>,
    album: Option<String>,
    /// ISO 8601 with the time and its offset, RFC 2822, or Unix time.
    played_at: String,
    /// In seconds, or as `3:25`.
    duration: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ShortcutReceipt {
    #[serde(flatten)]
    receipt: Receipt,
    /// Bad songs, which are kept among the rejected batches.
    skipped: usize,
    /// What is wrong with the first of those.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Store a song, or a list of songs, from an iOS Shortcut
///
/// A play's id derives from its second, artist and title, so sending it again adds nothing.
#[utoipa::path(
    post, path = "/v1/shortcut", tag = "ingest", request_body = ShortcutSong,
    security(("ingest_token" = []), ("ingest_bearer" = [])),
    responses(
        (status = 200, body = ShortcutReceipt),
        (status = "default", body = ErrorBody, description = "As for `/v1/ingest`. A 400 means that no song was good."),
    ),
)]
async fn send_from_shortcut(
    State(app): State<App>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<ShortcutReceipt>, ApiError> {
    let (bearer, mut reservation) = authenticate_sender(&app, presented_token(&headers)?).await?;
    let body = read_body(body, Some(&mut reservation), MAX_BODY_BYTES, app.settings.stall_timeout);
    let too_large = || ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB");
    let body = body.await?.ok_or_else(too_large)?;
    let text = mended(&body);
    if Fields::parse(&text).is_some_and(|fields| fields.raw("song_stats").is_some()) {
        return Err(wrong_path(app.settings.public_url.as_deref()));
    }
    let songs = match read(&text) {
        Ok(songs) => songs,
        Err(problem) => {
            let error = sent_through(SOURCE, &problem);
            app.ingest.reject(&bearer, &body, &error).await.map_err(Retryable::from)?;
            return Err(ApiError::bad_request(problem));
        }
    };
    let mut checked = CheckedScrobbles::of_body(&body);
    songs.iter().for_each(|(song, json)| checked.push(song, Some(json)));
    let stored = app.ingest.add_scrobbles(&bearer, SOURCE, checked).await;
    let (receipt, faults) = stored.map_err(Retryable::from)?;
    let skipped = faults.iter().flatten().count();
    match faults.iter().flatten().next().map(advice) {
        Some(error) if skipped == songs.len() => Err(ApiError::bad_request(error)),
        error => Ok(Json(ShortcutReceipt { receipt, skipped, error })),
    }
}

fn advice(fault: &Fault) -> String {
    if fault.field() != "seen_at" {
        return fault.to_string();
    }
    "played_at must be a date with its time; set its Date Format to ISO 8601, and turn on Include ISO 8601 Time"
        .to_owned()
}
