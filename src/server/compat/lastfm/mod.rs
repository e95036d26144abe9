//! The Last.fm API, at `/2.0/`. `api_key` and `api_sig` are ignored: the secret behind them is the
//! client's own, and the session key is the credential.

mod parameters;
mod reads;
mod reply;
mod scrobble;
mod session;

use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::parameters::Parameters;
use self::reply::{Code, Failure};
use crate::server::App;
use crate::server::compat::sender::authenticate_sender;
use crate::server::http::error::ApiError;
use crate::server::http::extract::read_body;
use crate::server::http::paths::wrong_path;
use crate::server::limits::body_budget::{Holder, Reservation};

/// The limit is small, since the session key is in the body and so anybody can send one. A call
/// with 50 plays takes 10 KiB.
const MAX_BODY_BYTES: usize = 1024 * 1024;

/// A body this small needs no reservation until its sender is known, so that strangers who use up
/// the body budget block no player.
const USUAL_BODY_BYTES: u64 = 16 * 1024;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(call, call_by_get))
}

/// A failure from before the body was read, in the format that the query asks for.
fn early_failure(uri: &Uri, error: ApiError) -> Response {
    Failure::from(error).reply(Parameters::parse(uri.query(), &[]).format())
}

/// Call a Last.fm method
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
    let (parameters, anonymous) = match read_call(&app, &uri, body).await {
        Ok(call) => call,
        Err(error) => return early_failure(&uri, error),
    };
    // `method` is missing if the body was meant for another API, or a redirect dropped it.
    let Some(method) = parameters.get("method") else {
        return wrong_path(app.settings.public_url.as_deref()).into_response();
    };
    match dispatch(&app, &method.to_ascii_lowercase(), &parameters, anonymous).await {
        Ok(content) => parameters.format().success(&content),
        Err(failure) => failure.reply(parameters.format()),
    }
}

/// Call a Last.fm method, with its parameters in the query
#[utoipa::path(
    get, path = "/2.0/", tag = "lastfm",
    responses(
        (status = 200, content((Object = "application/json"), (String = "text/xml"))),
        (status = "default", description = "An error in Last.fm's shape."),
    ),
)]
async fn call_by_get(app: State<App>, uri: Uri, body: Body) -> Response {
    call(app, uri, body).await
}

/// The parameters, and the reservation that covers them until their sender is known.
async fn read_call<'a>(
    app: &'a App,
    uri: &Uri,
    body: Body,
) -> Result<(Parameters, Option<Reservation<'a>>), ApiError> {
    let is_usual = body.size_hint().upper().is_some_and(|bytes| bytes <= USUAL_BODY_BYTES);
    let mut reservation =
        (!is_usual).then(|| app.body_budget.reserve(Holder::NotYetKnown)).transpose()?;
    let body =
        read_body(body, reservation.as_mut(), MAX_BODY_BYTES, app.settings.stall_timeout).await?;
    let body =
        body.ok_or_else(|| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB"))?;
    let parameters = Parameters::parse(uri.query(), &body);
    if parameters.is_cut_short() {
        return Err(ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the call has too many parameters",
        ));
    }
    if let Some(reservation) = &mut reservation {
        reservation.grow(parameters.bytes().saturating_sub(body.len()))?;
    }
    Ok((parameters, reservation))
}

async fn dispatch(
    app: &App,
    method: &str,
    parameters: &Parameters,
    anonymous: Option<Reservation<'_>>,
) -> Result<Value, Failure> {
    let (sender, mut reservation) = match method {
        "track.scrobble" | "track.updatenowplaying" => {
            let (bearer, reservation) =
                authenticate_sender(app, session::presented_key(parameters)?).await?;
            (Some(bearer), reservation)
        }
        _ => (None, app.body_budget.reserve(Holder::Reader)?),
    };
    drop(anonymous);
    reservation.grow(parameters.bytes())?;
    match (method, &sender) {
        ("track.scrobble", Some(bearer)) => scrobble::scrobble(app, bearer, parameters).await,
        ("track.updatenowplaying", Some(bearer)) => {
            scrobble::update_now_playing(app, bearer, parameters).await
        }
        ("auth.getmobilesession", _) => session::sign_in(app, parameters).await,
        ("user.getrecenttracks", _) => reads::recent_tracks(app, parameters).await,
        ("user.getinfo", _) => reads::user_info(app, parameters).await,
        _ => Err(Failure::new(
            Code::NoSuchMethod,
            ApiError::bad_request("this server does not have that method"),
        )),
    }
}
