//! What ListenBrainz clients read: whether a token is good, and what has been played.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::reader::{Reader, User, count};
use super::{Failure, credential};
use crate::model::{Play, Track};
use crate::server::App;
use crate::server::compat::history::{seconds_span, whole_number};
use crate::server::http::credentials::{hash_of, relayed_from};
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::Query;
use crate::server::limits::token_auth::Access;
use crate::services::listenbrainz::{track_metadata, with_relayed_id};
use crate::store::Slice;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(validate_token))
        .routes(routes!(listens))
        .routes(routes!(playing_now))
        .routes(routes!(listen_count))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct TokenQuery {
    /// In place of the `Authorization` header.
    token: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ListensQuery {
    /// At most 1,000 are given; 25 by default.
    #[param(value_type = Option<u64>)]
    count: Option<String>,
    /// Only listens after this Unix time, and then those right after it.
    #[param(value_type = Option<u64>)]
    min_ts: Option<String>,
    /// Only listens before this Unix time.
    #[param(value_type = Option<u64>)]
    max_ts: Option<String>,
}

/// Say whether a token is good, and whose it is
#[utoipa::path(
    get, path = "/1/validate-token", tag = "listenbrainz", params(TokenQuery),
    responses((status = 200, body = Object)),
)]
async fn validate_token(
    State(app): State<App>,
    headers: HeaderMap,
    query: Result<Query<TokenQuery>, ApiError>,
) -> Result<Json<Value>, Failure> {
    let Query(TokenQuery { token }) = query?;
    let token = credential(&headers).or(token.as_deref());
    let token = token
        .ok_or_else(|| ApiError::bad_request("send Authorization: Token, with an ingest token"))?;
    let verified = async { app.token_auth.authenticate(hash_of(token)?, Access::Identify).await };
    Ok(Json(match verified.await {
        Ok(bearer) => {
            let mut reply = json!({"code": 200, "message": "Token valid.", "valid": true, "user_name": bearer.account_name});
            if relayed_from(&headers).is_some() {
                let account = app.store.account_with_id(bearer.account_id).await?;
                reply["spinslip_id"] = json!(account.remote_id().to_string());
            }
            reply
        }
        Err(Retryable::Unauthorized(_)) => {
            json!({"code": 200, "message": "Token invalid.", "valid": false})
        }
        Err(failure) => return Err(failure.into()),
    }))
}

/// List listens, newest first
#[utoipa::path(
    get, path = "/1/user/{name}/listens", tag = "listenbrainz", params(User, ListensQuery),
    security(("listenbrainz_token" = []), ()), responses((status = 200, body = Object)),
)]
async fn listens(
    State(app): State<App>,
    reader: Reader,
    headers: HeaderMap,
    query: Result<Query<ListensQuery>, ApiError>,
) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public_history).await?;
    let Query(query) = query?;
    let limit = count(query.count.as_deref())?;
    let after = whole_number("min_ts", query.min_ts.as_deref())?;
    let before = whole_number("max_ts", query.max_ts.as_deref())?;

    let span = seconds_span(
        after.map(|time| time.saturating_add(1)),
        before.map(|time| time.saturating_sub(1)),
    );
    let slice =
        if after.is_some() { Slice::Oldest { limit } } else { Slice::Newest { limit, skip: 0 } };
    let store = &app.store;
    let plays = store.listens(account.id, span, slice).await?;
    let oldest =
        store.listens(account.id, seconds_span(None, None), Slice::Oldest { limit: 1 }).await?;
    let latest = store
        .listens(account.id, seconds_span(None, None), Slice::Newest { limit: 1, skip: 0 })
        .await?;

    let ids: Vec<_> = plays.iter().map(|play| play.id).collect();
    let received = store.times_received(account.id, &ids).await?;

    let time_of = |plays: &[Play]| plays.first().map_or(0, |play| play.seen_at.timestamp());
    let is_for_spinslip = relayed_from(&headers).is_some();
    let listen = |play: &Play| {
        let mut metadata = track_metadata(&play.track);
        if is_for_spinslip {
            metadata = with_relayed_id(metadata, play.id);
        }
        json!({
            "listened_at": play.seen_at.timestamp(),
            "inserted_at": received.get(&play.id).unwrap_or(&play.seen_at).timestamp(),
            "recording_msid": play.id,
            "user_name": account.name,
            "track_metadata": metadata,
        })
    };
    Ok(Json(json!({"payload": {
        "count": plays.len(),
        "user_id": account.name,
        "latest_listen_ts": time_of(&latest),
        "oldest_listen_ts": time_of(&oldest),
        "listens": plays.iter().map(listen).collect::<Value>(),
    }})))
}

/// Say what is playing, which a public card shows too
#[utoipa::path(
    get, path = "/1/user/{name}/playing-now", tag = "listenbrainz", params(User),
    security(("listenbrainz_token" = []), ()), responses((status = 200, body = Object)),
)]
async fn playing_now(State(app): State<App>, reader: Reader) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public || account.public_history).await?;
    let track = app.store.now_playing(account.id).await?.map(|playing| playing.track);
    let listen = |track: &Track| json!({"playing_now": true, "user_name": account.name, "track_metadata": track_metadata(track)});
    Ok(Json(json!({"payload": {
        "count": track.iter().count(),
        "user_id": account.name,
        "playing_now": true,
        "listens": track.iter().map(listen).collect::<Value>(),
    }})))
}

/// Count the listens
#[utoipa::path(
    get, path = "/1/user/{name}/listen-count", tag = "listenbrainz", params(User),
    security(("listenbrainz_token" = []), ()), responses((status = 200, body = Object)),
)]
async fn listen_count(State(app): State<App>, reader: Reader) -> Result<Json<Value>, Failure> {
    let account = reader.account(&app, |account| account.public_history).await?;
    let count = app.store.count_listens(account.id, seconds_span(None, None)).await?;
    Ok(Json(json!({"payload": {"count": count}})))
}
