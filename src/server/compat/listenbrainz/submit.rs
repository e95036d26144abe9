//! Taking listens and now-playing notices.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::request::NoPlays;
use super::{Failure, presented_token};
use crate::ingest::{CheckedScrobbles, sent_through};
use crate::json::{Fields, mended, one_or_many};
use crate::model::{Love, Track};
use crate::server::App;
use crate::server::compat::parameters::Parameters;
use crate::server::compat::sender::authenticate_sender;
use crate::server::http::credentials::relayed_from;
use crate::server::http::error::ApiError;
use crate::server::http::extract::read_body;
use crate::server::http::paths::wrong_path;
use crate::services::MAX_SCROBBLES;
use crate::services::listenbrainz::{SOURCE, Submission, read_listen_with_id};
use crate::store::Bearer;

/// ListenBrainz's own limit.
const MAX_BODY_BYTES: usize = 10_240_000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(submit_listens)).routes(routes!(delete_playing_now))
}

// The document shows only the usual fields. `read_listen` takes more.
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

enum Request<'a> {
    Listens(CheckedScrobbles<'a>),
    PlayingNow(Box<Track>),
    /// A phone has sent its batch to the wrong URL.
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
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Failure> {
    let (bearer, mut reservation) = authenticate_sender(&app, presented_token(&headers)?).await?;
    let bearer = Bearer { origin: relayed_from(&headers), ..bearer };
    let body =
        read_body(body, Some(&mut reservation), MAX_BODY_BYTES, app.settings.stall_timeout).await?;
    let too_large = || {
        ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {MAX_BODY_BYTES} bytes"),
        )
    };
    let body = body.ok_or_else(too_large)?;

    match parse(&body) {
        Ok(Request::Listens(listens)) => app.ingest.add_listens(&bearer, listens).await?,
        Ok(Request::PlayingNow(track)) => {
            let fault = app.ingest.set_now_playing(&bearer, *track).await?;
            let wants_msid = Parameters::parse(uri.query(), &[])
                .get("return_msid")
                .is_some_and(|it| it.eq_ignore_ascii_case("true"));
            if wants_msid
                && fault.is_none()
                && let Some(playing) = app.store.now_playing(bearer.account_id).await?
            {
                return Ok(Json(
                    json!({"status": "ok", "recording_msid": Love::id_for(&playing.track)}),
                ));
            }
        }
        Ok(Request::Misaddressed) => {
            return Err(wrong_path(app.settings.public_url.as_deref()).into());
        }
        Err(problem) => {
            app.ingest.reject(&bearer, &body, &sent_through(SOURCE, &problem)).await?;
            return Err(ApiError::bad_request(problem).into());
        }
    }
    Ok(Json(json!({"status": "ok"})))
}

#[derive(Deserialize)]
struct Ending {
    client: Option<String>,
}

/// Say that nothing is playing any more
///
/// With a body that names a `client`, it ends only a notice from this token.
#[utoipa::path(
    post, path = "/1/playing-now/delete", tag = "listenbrainz",
    security(("listenbrainz_token" = [])), responses((status = 200, body = Object)),
)]
async fn delete_playing_now(
    State(app): State<App>,
    headers: HeaderMap,
    body: Result<NoPlays<Ending>, Failure>,
) -> Result<Json<Value>, Failure> {
    let (bearer, _reservation) = authenticate_sender(&app, presented_token(&headers)?).await?;
    let names_a_client = body.is_ok_and(|NoPlays(ending)| ending.client.is_some());
    app.store
        .clear_now_playing(bearer.account_id, names_a_client.then_some(&bearer.sender))
        .await?;
    Ok(Json(json!({"status": "ok"})))
}

/// Anything but `playing_now` is stored, however many listens its type should have.
fn parse(body: &[u8]) -> Result<Request<'_>, String> {
    let text = mended(body);
    let json: &RawValue = serde_json::from_str(&text)
        .map_err(|error| format!("the body is not valid JSON: {error}"))?;
    let fields = Fields::of(json).ok_or("the body must be a JSON object")?;
    let Some(Submission { is_playing_now, payload }) = Submission::read(&fields) else {
        let is_batch = fields.raw("plays").or(fields.raw("song_stats")).is_some();
        return is_batch.then_some(Request::Misaddressed).ok_or("payload is required".to_owned());
    };
    let mut sent = one_or_many(payload);
    let listens: Vec<_> = sent.by_ref().take(MAX_SCROBBLES).collect();
    if sent.next().is_some() {
        return Err(format!("payload has too many listens; the limit is {MAX_SCROBBLES}"));
    }
    let read = |listen| read_listen_with_id(&Fields::of(listen).unwrap_or_default());
    if let Some(listen) = listens.last().filter(|_| is_playing_now) {
        return Ok(Request::PlayingNow(read(listen).0.track.into()));
    }
    let mut checked = CheckedScrobbles::of_body(body);
    for listen in listens {
        let (scrobble, id) = read(listen);
        checked.push_with_id(&scrobble, id, Some(listen.get()));
    }
    Ok(Request::Listens(checked))
}
