//! Audioscrobbler 1.2, at `/1.2/`, for mpdscribble and Quod Libet.
//!
//! These read the protocol's words only with a 200. A temporary fault has its true status, on which
//! they keep their plays and show no dialog.

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use chrono::{TimeDelta, Utc};

use super::loves::set_love;
use super::parameters::Parameters;
use super::sender::authenticate_sender;
use crate::ingest::CheckedScrobbles;
use crate::model::{Love, Score};
use crate::server::App;
use crate::server::http::credentials::is_from_a_player;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::BaseUrl;
use crate::server::http::paths::{AUDIOSCROBBLER, wrong_path};
use crate::server::limits::body_budget::{Holder, Reservation};
use crate::server::limits::token_auth::Access;
use crate::services::MAX_SCROBBLES;
use crate::services::audioscrobbler::{
    IDENTIFYING_FIELDS, Rating, SOURCE, read_rating, read_scrobble,
};
use crate::store::{AccountName, Bearer, StoreError, TokenSecret};

const NOW_PLAYING: &str = "/1.2/now-playing";
const SUBMIT: &str = "/1.2/submit";

/// A handshake that somebody finds in a proxy's log is of no use after this. A clock that is set
/// to the wrong time zone is within it.
const MAX_CLOCK_ERROR: TimeDelta = TimeDelta::days(1);

pub fn routes() -> Router<App> {
    Router::new()
        .route(AUDIOSCROBBLER, get(handshake))
        .route(NOW_PLAYING, post(now_playing))
        .route(SUBMIT, post(submit))
}

enum Refusal {
    /// One of the protocol's words.
    Word(&'static str),
    Failed(ApiError),
    /// The request is meant for another API, whose clients take any 200 for success.
    Misaddressed(ApiError),
}

impl Refusal {
    /// A bad credential gets this word. Nothing else may, since it makes Quod Libet stop.
    fn if_unauthorized(word: &'static str) -> impl Fn(Retryable) -> Self {
        move |failure| match failure {
            Retryable::Unauthorized(_) => Self::Word(word),
            failure => Self::Failed(failure.into()),
        }
    }

    fn misaddressed(app: &App) -> Self {
        Self::Misaddressed(wrong_path(app.settings.public_url.as_deref()))
    }
}

impl From<Retryable> for Refusal {
    fn from(failure: Retryable) -> Self {
        Self::if_unauthorized("BADSESSION")(failure)
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Retryable::from(error).into()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Word(word) => format!("{word}\n").into_response(),
            Self::Failed(error) => error.reply_with(format!("FAILED {}\n", error.message())),
            Self::Misaddressed(error) => error.into_response(),
        }
    }
}

/// The session is the token's Last.fm session key, so it outlives restarts and later handshakes.
async fn handshake(
    State(app): State<App>,
    BaseUrl(base_url): BaseUrl,
    uri: Uri,
    headers: HeaderMap,
) -> Result<String, Refusal> {
    let parameters = Parameters::parse(uri.query(), &[]);
    if parameters.get("hs").is_none() || is_from_a_player(&headers) {
        return Err(Refusal::misaddressed(&app));
    }
    if parameters.get("p").is_some_and(|version| !version.starts_with("1.2")) {
        return Err(Refusal::Word("FAILED this server speaks version 1.2 of the protocol"));
    }
    let _reservation = app.body_budget.reserve(Holder::Reader).await?;
    let Some((key, time)) = proven_key(&app, &parameters).await? else {
        return Err(Refusal::Word("BADAUTH"));
    };
    let clock_error = time.parse().map(|time: i64| time.abs_diff(Utc::now().timestamp()));
    if !clock_error.is_ok_and(|seconds| seconds <= MAX_CLOCK_ERROR.num_seconds().unsigned_abs()) {
        return Err(Refusal::Word("BADTIME"));
    }
    let authenticated = app.token_auth.authenticate(key.hash(), Access::Send).await;
    authenticated.map_err(Refusal::if_unauthorized("BADAUTH"))?;
    // Quod Libet loops without a pause while handshakes succeed and submissions fail.
    app.readiness.probe(&app.store).await?;
    Ok(format!("OK\n{}\n{base_url}{NOW_PLAYING}\n{base_url}{SUBMIT}\n", key.reveal()))
}

/// The session key, and the time that the proof was made for.
async fn proven_key<'a>(
    app: &App,
    parameters: &'a Parameters,
) -> Result<Option<(TokenSecret, &'a str)>, StoreError> {
    let [Some(user), Some(time), Some(proof)] = ["u", "t", "a"].map(|it| parameters.get(it)) else {
        return Ok(None);
    };
    let digests = match AccountName::try_from(user.to_ascii_lowercase()) {
        Ok(account) => app.store.legacy_digests(&account).await?,
        Err(_) => Vec::new(),
    };
    let key = digests.iter().find_map(|digest| digest.shake_hands(time, proof));
    // A name that is no account's may be a password in the wrong field, so it is not logged.
    match (&key, digests.is_empty()) {
        (Some(_), _) => {}
        (None, false) => tracing::warn!(
            account = user,
            "refused an Audioscrobbler player: its password is none of the account's tokens that \
             allow Last.fm's older sign-in"
        ),
        (None, true) => tracing::warn!(
            "refused an Audioscrobbler player: no account of that name has a token that allows \
             Last.fm's older sign-in; create one with --legacy-auth"
        ),
    }
    Ok(key.map(|key| (key, time)))
}

async fn read_request<'a>(
    app: &'a App,
    uri: &Uri,
    headers: &HeaderMap,
    body: Body,
) -> Result<(Parameters, Bearer, Reservation<'a>), Refusal> {
    if is_from_a_player(headers) {
        return Err(Refusal::misaddressed(app));
    }
    let (parameters, _anonymous) =
        Parameters::read(app, uri, body).await.map_err(Refusal::Failed)?;
    let session = parameters.get("s").ok_or_else(|| Refusal::misaddressed(app))?;
    let key = TokenSecret::parse_session_key(session).ok_or(Refusal::Word("BADSESSION"))?;
    let (bearer, mut reservation) = authenticate_sender(app, key.hash()).await?;
    reservation.grow(parameters.bytes())?;
    Ok((parameters, bearer, reservation))
}

/// A bad notice gets `OK` too, since mpdscribble would hold its plays back behind it.
async fn now_playing(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Result<&'static str, Refusal> {
    let (parameters, bearer, _reservation) = read_request(&app, &uri, &headers, body).await?;
    if !parameters.suffixes(&IDENTIFYING_FIELDS).iter().all(|suffix| suffix.is_empty()) {
        return Err(Refusal::Word("FAILED plays go to the submission URL"));
    }
    app.ingest.set_now_playing(&bearer, read_scrobble(|name| parameters.get(name)).track).await?;
    Ok("OK\n")
}

async fn submit(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Result<&'static str, Refusal> {
    let (parameters, bearer, _reservation) = read_request(&app, &uri, &headers, body).await?;
    let suffixes = parameters.suffixes(&IDENTIFYING_FIELDS);
    if suffixes.len() > MAX_SCROBBLES {
        let message = format!("the limit is {MAX_SCROBBLES} plays a request");
        return Err(Refusal::Failed(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message)));
    }
    let (mut checked, mut loves) = (CheckedScrobbles::default(), Vec::new());
    for suffix in suffixes {
        let field = |name: &str| parameters.get(&format!("{name}{suffix}"));
        let (scrobble, rating) = (read_scrobble(field), read_rating(field));
        if rating != Some(Rating::Skipped) {
            checked.push(&scrobble, None);
        }
        if rating == Some(Rating::Loved) {
            loves.extend(Love::of_track(scrobble.track, Score::Loved));
        }
    }
    app.ingest.add_scrobbles(&bearer, SOURCE, checked).await?;
    for love in &loves {
        match set_love(&app, &bearer, love).await {
            // The batch would otherwise be resent for ever.
            Ok(()) | Err(StoreError::TooManyLoves) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok("OK\n")
}
