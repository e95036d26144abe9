//! The Last.fm API, at `/2.0/`. `api_key` and `api_sig` are ignored: the secret behind them is the
//! client's own, and the session key is the credential.

mod approval;
mod loves;
mod reads;
mod reply;
mod scrobble;
mod session;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::reply::{Code, Failure, Format};
use crate::model::{RemoteId, Score};
use crate::server::App;
use crate::server::compat::parameters::Parameters;
use crate::server::compat::sender::authenticate_sender;
use crate::server::http::credentials::relayed_from;
use crate::server::http::error::ApiError;
use crate::server::http::paths::wrong_path;
use crate::server::limits::body_budget::{Holder, Reservation};
use crate::store::Bearer;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(call, call_by_get))
}

/// A failure from before the body was read, in the format that the query asks for.
fn early_failure(uri: &Uri, error: ApiError) -> Response {
    Failure::from(error).reply(Format::asked_for(&Parameters::parse(uri.query(), &[])))
}

/// Call a Last.fm method
///
/// `method` is auth.getMobileSession, auth.getToken, auth.getSession, track.scrobble,
/// track.updateNowPlaying, track.love, track.unlove, user.getRecentTracks, user.getLovedTracks or
/// user.getInfo. The reply is XML unless `format=json`.
#[utoipa::path(
    post, path = "/2.0/", tag = "lastfm",
    request_body(content = Object, content_type = "application/x-www-form-urlencoded"),
    responses(
        (status = 200, content((Object = "application/json"), (String = "text/xml"))),
        (status = "default", description = "An error in Last.fm's shape."),
    ),
)]
async fn call(State(app): State<App>, uri: Uri, headers: HeaderMap, body: Body) -> Response {
    let (parameters, anonymous) = match Parameters::read(&app, &uri, body).await {
        Ok(call) => call,
        Err(error) => return early_failure(&uri, error),
    };
    // `method` is missing if the body was meant for another API, or a redirect dropped it.
    let Some(method) = parameters.get("method") else {
        return wrong_path(app.settings.public_url.as_deref()).into_response();
    };
    let format = Format::asked_for(&parameters);
    let (method, origin) = (method.to_ascii_lowercase(), relayed_from(&headers));
    match dispatch(&app, &method, &parameters, origin, anonymous).await {
        Ok(content) => format.success(&content),
        Err(failure) => failure.reply(format),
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
async fn call_by_get(app: State<App>, uri: Uri, headers: HeaderMap, body: Body) -> Response {
    call(app, uri, headers, body).await
}

async fn dispatch(
    app: &App,
    method: &str,
    parameters: &Parameters,
    origin: Option<RemoteId>,
    anonymous: Option<Reservation<'_>>,
) -> Result<Value, Failure> {
    let (sender, mut reservation) = match method {
        "track.scrobble" | "track.updatenowplaying" | "track.love" | "track.unlove" => {
            let (bearer, reservation) =
                authenticate_sender(app, session::presented_key(parameters)?).await?;
            (Some(Bearer { origin, ..bearer }), reservation)
        }
        _ => (None, app.body_budget.reserve(Holder::Reader).await?),
    };
    drop(anonymous);
    reservation.grow(parameters.bytes())?;
    match (method, &sender) {
        ("track.scrobble", Some(bearer)) => scrobble::scrobble(app, bearer, parameters).await,
        ("track.updatenowplaying", Some(bearer)) => {
            scrobble::update_now_playing(app, bearer, parameters).await
        }
        ("track.love", Some(bearer)) => loves::set(app, bearer, parameters, Score::Loved).await,
        ("track.unlove", Some(bearer)) => loves::set(app, bearer, parameters, Score::Cleared).await,
        ("auth.gettoken", _) => Ok(approval::request_token()),
        ("auth.getsession", _) => approval::exchange(app, parameters).await,
        ("user.getlovedtracks", _) => loves::list(app, parameters).await,
        ("auth.getmobilesession", _) => session::sign_in(app, parameters).await,
        ("user.getrecenttracks", _) => reads::recent_tracks(app, parameters).await,
        ("user.getinfo", _) => reads::user_info(app, parameters).await,
        _ => Err(Failure::new(
            Code::NoSuchMethod,
            ApiError::bad_request("this server does not have that method"),
        )),
    }
}
