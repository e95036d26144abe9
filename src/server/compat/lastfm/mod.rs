//! The Last.fm API, at `/2.0/`. `api_key` and `api_sig` are ignored: the secret behind them is the
//! client's own, and the session key is the credential.

mod parameters;
mod reads;
mod reply;
mod scrobble;
mod session;

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::parameters::Parameters;
use self::reply::{Code, Failure};
use crate::server::App;
use crate::server::error::ApiError;
use crate::server::extract::read_body;
use crate::server::unrouted::wrong_path;

pub const PATH: &str = "/2.0/";

/// Small, since the session key is in the body and so anybody can send one. 50 plays take 10 KiB.
const MAX_BODY_BYTES: usize = 1024 * 1024;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(call)).route(PATH, axum::routing::get(call))
}

/// A failure from before the body was read, in the format that the query asks for.
pub fn early_failure(uri: &Uri, error: ApiError) -> Response {
    Failure::from(error).reply(Parameters::parse(uri.query(), &[]).format())
}

/// Call a Last.fm method, by GET or POST
///
/// `method` is auth.getMobileSession, track.scrobble, track.updateNowPlaying, user.getRecentTracks
/// or user.getInfo. The reply is XML unless `format=json`.
#[utoipa::path(
    post, path = "/2.0/", tag = "lastfm",
    request_body(content = Object, content_type = "application/x-www-form-urlencoded"),
    responses(
        (status = 200, content((Object = "application/json"), (String = "text/xml"))),
        (status = "default", description = "An error in Last.fm's shape."),
    ),
)]
async fn call(State(app): State<App>, uri: Uri, body: Body) -> Response {
    let body = match read_body(body, MAX_BODY_BYTES, app.settings.stall_timeout).await {
        Ok(Some(body)) => body,
        Ok(None) => {
            return early_failure(
                &uri,
                ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB"),
            );
        }
        Err(failure) => return early_failure(&uri, failure.into()),
    };
    let parameters = Parameters::parse(uri.query(), &body);
    // A batch for another API, or one that a redirect has stripped of its body.
    let Some(method) = parameters.get("method") else { return wrong_path(&app).into_response() };
    match dispatch(&app, method, &parameters).await {
        Ok(content) => parameters.format().success(&content),
        Err(failure) => failure.reply(parameters.format()),
    }
}

async fn dispatch(app: &App, method: &str, parameters: &Parameters) -> Result<Value, Failure> {
    match method.to_ascii_lowercase().as_str() {
        "auth.getmobilesession" => session::sign_in(app, parameters).await,
        "track.scrobble" => scrobble::scrobble(app, parameters).await,
        "track.updatenowplaying" => scrobble::update_now_playing(app, parameters).await,
        "user.getrecenttracks" => reads::recent_tracks(app, parameters).await,
        "user.getinfo" => reads::user_info(app, parameters).await,
        _ => Err(Failure::new(
            Code::NoSuchMethod,
            ApiError::bad_request("this server does not have that method"),
        )),
    }
}
