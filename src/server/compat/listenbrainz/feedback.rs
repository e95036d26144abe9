//! Loves and hates. A client names a track only by an id: its recording's MBID, or an MSID that
//! this server gave for a listen, for what is playing or for a love.

use std::collections::HashMap;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::reader::{MAX_COUNT, Paging, Reader, User};
use super::request::NoPlays;
use super::{Failure, presented_token};
use crate::catalog::Loves;
use crate::model::{Love, Score, Span, Track};
use crate::server::App;
use crate::server::compat::history::whole_number;
use crate::server::compat::sender::authenticate_sender;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Query, given};
use crate::services::listenbrainz::track_metadata;
use crate::store::{Account, AccountId, Slice, StoreError};

/// The MSID of what was playing is still known while the track is among so many listens.
const RECENT_LISTENS: u32 = 50;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(give_feedback))
        .routes(routes!(list_feedback))
        .routes(routes!(look_up_feedback, look_up_feedback_by_post))
}

#[derive(Deserialize, ToSchema)]
struct Feedback {
    /// 1 loves, -1 hates, and 0 takes either back.
    #[schema(value_type = i8, minimum = -1, maximum = 1)]
    score: Score,
    #[schema(format = Uuid)]
    recording_mbid: Option<String>,
    #[schema(format = Uuid)]
    recording_msid: Option<String>,
}

/// Love or hate a track, or take that back
#[utoipa::path(
    post, path = "/1/feedback/recording-feedback", tag = "listenbrainz", request_body = Feedback,
    security(("listenbrainz_token" = [])),
    responses((status = 200, body = Object), (status = 409, description = "The account has too many loves.")),
)]
async fn give_feedback(
    State(app): State<App>,
    headers: HeaderMap,
    body: Result<NoPlays<Feedback>, Failure>,
) -> Result<Json<Value>, Failure> {
    let (bearer, _reservation) = authenticate_sender(&app, presented_token(&headers)?).await?;
    let NoPlays(Feedback { score, recording_mbid, recording_msid }) = body?;
    let [mbid, msid] =
        [recording_mbid, recording_msid].map(|id| given(&id).map(parse_id).transpose());
    let (mbid, msid) = (mbid?.filter(|mbid| !mbid.is_nil()), msid?);
    if mbid.or(msid).is_none() {
        return Err(ApiError::bad_request("send recording_mbid or recording_msid").into());
    }
    let account = app.store.account(&bearer.account_name).await?;
    let loves = app.store.loves(&account).await?;
    let by_msid = tracks_of_msids(&app, account.id, &loves, msid.as_slice()).await?;
    let mut track = by_msid.into_values().next();
    if let (None, Some(mbid)) = (&track, mbid) {
        track = app.store.track_of_recording(account.id, mbid).await?;
    }
    let mbid = mbid.or(track.as_ref().and_then(|track| track.details.recording_mbid));
    let named = track.and_then(|mut track| {
        track.details.recording_mbid = mbid;
        Love::of_track(track, score).ok()
    });
    let love = named.or_else(|| Some(Love::of_recording(mbid?, score)));
    let love = love.ok_or_else(|| ApiError::not_found("no track here has that recording_msid"))?;
    app.store.set_love((&bearer).into(), &account, &love).await.map_err(ApiError::from)?;
    Ok(Json(json!({"status": "ok"})))
}

fn parse_id(text: &str) -> Result<Uuid, ApiError> {
    text.trim().parse().map_err(|_| ApiError::bad_request("a recording's id must be a UUID"))
}

/// The track of each that is known.
async fn tracks_of_msids(
    app: &App,
    account: AccountId,
    loves: &Loves,
    msids: &[Uuid],
) -> Result<HashMap<Uuid, Track>, StoreError> {
    let store = &app.store;
    let of_loves = msids.iter().filter_map(|id| Some((*id, loves.with_id(*id)?.track())));
    let mut tracks: HashMap<_, _> = of_loves.collect();
    if tracks.len() < msids.len() {
        // A listen has the corrected names. A play that has since joined another is no listen.
        let plays = store.plays_with_ids(account, msids).await?.into_iter();
        let listens = store.listens_with_ids(account, msids).await?;
        tracks.extend(plays.chain(listens).map(|play| (play.id, play.track)));
    }
    if tracks.len() < msids.len() {
        let newest = Slice::Newest { limit: RECENT_LISTENS, skip: 0 };
        let recent = store.listens(account, Span::ALL, newest).await?.into_iter();
        let playing = store.now_playing(account).await?.map(|playing| playing.track);
        let candidates = recent.map(|play| play.track).chain(playing);
        let candidates = candidates.map(|track| (Love::id_for(&track), track));
        tracks.extend(candidates.filter(|(id, _)| msids.contains(id)));
    }
    Ok(tracks)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ListQuery {
    /// 1 for only the loves, and -1 for only the hates.
    #[param(value_type = Option<i8>)]
    score: Option<String>,
    /// Whether to give each track's names.
    #[param(value_type = Option<bool>)]
    metadata: Option<String>,
}

/// List the loves and hates, newest first
#[utoipa::path(
    get, path = "/1/feedback/user/{name}/get-feedback", tag = "listenbrainz",
    params(User, ListQuery, Paging), security(("listenbrainz_token" = []), ()),
    responses((status = 200, body = Object)),
)]
async fn list_feedback(
    State(app): State<App>,
    reader: Reader,
    query: Result<Query<ListQuery>, ApiError>,
    paging: Result<Query<Paging>, ApiError>,
) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public_history).await?;
    let (Query(query), (count, offset)) = (query?, paging?.0.read()?);
    let score = whole_number("score", query.score.as_deref())?;
    let has_names = query.metadata.is_some_and(|wanted| wanted.eq_ignore_ascii_case("true"));
    let loves = app.store.named_loves(&account).await?;
    let all = loves.listed().filter(|love| score.is_none_or(|score| score == love.score as i64));
    let describe = |love: &Love| {
        let mut item = item(&account, love.recording_mbid, Some(love.id), Some(love));
        if has_names && love.spelling.is_some() {
            item["track_metadata"] = track_metadata(&love.track());
        }
        item
    };
    let page: Vec<_> =
        all.clone().skip(offset as usize).take(count as usize).map(describe).collect();
    Ok(Json(
        json!({"count": page.len(), "total_count": all.count(), "offset": offset, "feedback": page}),
    ))
}

fn item(account: &Account, mbid: Option<Uuid>, msid: Option<Uuid>, love: Option<&Love>) -> Value {
    json!({
        "user_id": account.name,
        "recording_mbid": mbid,
        "recording_msid": msid,
        "score": love.map_or(Score::Cleared, |love| love.score),
        "created": love.map(|love| love.changed_at.timestamp()),
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RecordingsQuery {
    /// With commas between.
    recording_mbids: Option<String>,
    /// With commas between.
    recording_msids: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
struct Recordings {
    recording_mbids: Vec<Uuid>,
    recording_msids: Vec<Uuid>,
}

/// Say which of these recordings are loved or hated
#[utoipa::path(
    get, path = "/1/feedback/user/{name}/get-feedback-for-recordings", tag = "listenbrainz",
    params(User, RecordingsQuery), security(("listenbrainz_token" = []), ()),
    responses((status = 200, body = Object)),
)]
async fn look_up_feedback(
    State(app): State<App>,
    reader: Reader,
    query: Result<Query<RecordingsQuery>, ApiError>,
) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public_history).await?;
    let Query(query) = query?;
    let [mbids, msids] = [query.recording_mbids, query.recording_msids].map(|ids| {
        let ids = ids.iter().flat_map(|ids| ids.split(',')).filter(|id| !id.is_empty());
        ids.map(parse_id).collect::<Result<_, _>>()
    });
    look_up(&app, &account, Recordings { recording_mbids: mbids?, recording_msids: msids? }).await
}

/// Say which of these recordings are loved or hated, for more than fit in a URL
#[utoipa::path(
    post, path = "/1/feedback/user/{name}/get-feedback-for-recordings", tag = "listenbrainz",
    params(User), request_body = Recordings, security(("listenbrainz_token" = []), ()),
    responses((status = 200, body = Object)),
)]
async fn look_up_feedback_by_post(
    State(app): State<App>,
    reader: Reader,
    body: Result<NoPlays<Recordings>, Failure>,
) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public_history).await;
    match (account, body) {
        // A batch must get its 401 whoever the path names.
        (_, Err(failure)) if failure.0.is_retryable() => Err(failure),
        (account, body) => look_up(&app, &account?, body?.0).await,
    }
}

async fn look_up(app: &App, account: &Account, wanted: Recordings) -> Result<Json<Value>, Failure> {
    let Recordings { recording_mbids: mbids, recording_msids: msids } = wanted;
    if mbids.len() + msids.len() > MAX_COUNT as usize {
        return Err(ApiError::bad_request(format!("ask for at most {MAX_COUNT} recordings")).into());
    }
    let loves = app.store.named_loves(account).await?;
    let tracks = tracks_of_msids(app, account.id, &loves, &msids).await?;
    let by_mbid = mbids.into_iter().map(|mbid| {
        let track = Love::of_recording(mbid, Score::Cleared).track();
        item(account, Some(mbid), None, loves.of(&track))
    });
    let by_msid = msids.into_iter().map(|msid| {
        item(account, None, Some(msid), tracks.get(&msid).and_then(|track| loves.of(track)))
    });
    Ok(Json(json!({"feedback": by_mbid.chain(by_msid).collect::<Value>()})))
}
