//! Taking listens and now-playing notices.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Failure, presented_token};
use crate::json::Fields;
use crate::server::App;
use crate::server::compat::listen::{Listen, MAX_LISTENS, announce, submit};
use crate::server::http::error::ApiError;
use crate::server::http::extract::read_body;
use crate::server::routing::unrouted::wrong_path;
use crate::wire::Batch;

/// ListenBrainz's own limit.
const MAX_BODY_BYTES: usize = 10_240_000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(submit_listens)).routes(routes!(delete_playing_now))
}

// What is documented. More is taken: see `parse` and `read_listen`.
#[derive(ToSchema)]
#[schema(as = Submission)]
#[expect(dead_code)]
struct SubmissionSchema {
    /// `single`, `import` or `playing_now`.
    listen_type: Option<String>,
    #[schema(inline, max_items = 10_000)]
    payload: Vec<ListenSchema>,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct ListenSchema {
    /// Unix time; absent for `playing_now`.
    listened_at: Option<u32>,
    #[schema(inline)]
    track_metadata: TrackSchema,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct TrackSchema {
    artist_name: String,
    track_name: String,
    release_name: Option<String>,
}

enum Submission<'a> {
    Listens(Vec<&'a RawValue>),
    PlayingNow(&'a RawValue),
    /// A phone's batch, at the wrong URL.
    Misaddressed,
}

/// Submit listens, or say what is playing
///
/// A bad listen does not refuse the others: it is kept among the rejected batches.
#[utoipa::path(
    post, path = "/1/submit-listens", tag = "listenbrainz", request_body = SubmissionSchema,
    security(("listenbrainz_token" = [])), responses((status = 200, body = Object)),
)]
async fn submit_listens(
    State(app): State<App>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Failure> {
    let (bearer, mut reservation) =
        app.authenticate_and_reserve(presented_token(&headers)?).await?;
    let body =
        read_body(body, Some(&mut reservation), MAX_BODY_BYTES, app.settings.stall_timeout).await?;
    let too_large = || {
        ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {MAX_BODY_BYTES} bytes"),
        )
    };
    let body = body.ok_or_else(too_large)?;

    match parse(&Batch::mended(&body)) {
        Ok(Submission::Listens(items)) => {
            let listens: Vec<_> = items.iter().copied().map(read_listen).collect();
            submit(&app, &bearer, "listenbrainz", &listens, |index| {
                Some(items[index].get().to_owned())
            })
            .await?;
        }
        Ok(Submission::PlayingNow(item)) => _ = announce(&app, &bearer, &read_listen(item)).await?,
        Ok(Submission::Misaddressed) => return Err(wrong_path(&app).into()),
        Err(problem) => {
            let error = format!("{problem} (sent through the listenbrainz API)");
            app.keep_rejected(&bearer, &body, &error).await?;
            return Err(ApiError::bad_request(problem).into());
        }
    }
    Ok(Json(json!({"status": "ok"})))
}

/// Say that nothing is playing any more
#[utoipa::path(
    post, path = "/1/playing-now/delete", tag = "listenbrainz",
    security(("listenbrainz_token" = [])), responses((status = 200, body = Object)),
)]
async fn delete_playing_now(
    State(app): State<App>,
    headers: HeaderMap,
) -> Result<Json<Value>, Failure> {
    let (bearer, _reservation) = app.authenticate_and_reserve(presented_token(&headers)?).await?;
    app.store.clear_now_playing(bearer.account_id).await?;
    Ok(Json(json!({"status": "ok"})))
}

/// Anything but `playing_now` is stored, however many listens its type should have.
fn parse(body: &str) -> Result<Submission<'_>, String> {
    let body = serde_json::from_str(body)
        .map_err(|error| format!("the body is not valid JSON: {error}"))?;
    let fields = Fields::of(body).ok_or("the body must be a JSON object")?;
    let Some(payload) = fields.raw("payload") else {
        let is_batch = fields.raw("plays").or(fields.raw("song_stats")).is_some();
        return if is_batch {
            Ok(Submission::Misaddressed)
        } else {
            Err("payload is required".to_owned())
        };
    };
    // A lone listen needs no list around it.
    let items: Vec<&RawValue> =
        serde_json::from_str(payload.get()).unwrap_or_else(|_| vec![payload]);
    if items.len() > MAX_LISTENS {
        return Err(format!("payload has {} listens; the limit is {MAX_LISTENS}", items.len()));
    }
    match (fields.scalar("listen_type").as_deref(), items.last()) {
        (Some("playing_now"), Some(item)) => Ok(Submission::PlayingNow(item)),
        _ => Ok(Submission::Listens(items)),
    }
}

fn read_listen(item: &RawValue) -> Listen {
    let listen = Fields::of(item).unwrap_or_default();
    let metadata = listen.raw("track_metadata").and_then(Fields::of).unwrap_or_default();
    let extra = metadata.raw("additional_info").and_then(Fields::of).unwrap_or_default();
    Listen {
        time: listen.scalar("listened_at"),
        artist: metadata.scalar("artist_name"),
        title: metadata.scalar("track_name"),
        album: metadata.scalar("release_name"),
        duration_ms: extra.scalar("duration_ms"),
        duration_seconds: extra.scalar("duration"),
        release_mbid: extra.scalar("release_mbid"),
        url: extra.scalar("origin_url"),
        isrc: extra.scalar("isrc"),
    }
}
