//! track.love, track.unlove and user.getLovedTracks.

use serde_json::{Value, json};

use super::reads::{Paging, account, date};
use super::reply::Failure;
use crate::model::{Love, Score};
use crate::server::App;
use crate::server::compat::loves::set_love;
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::ApiError;
use crate::services::lastfm::{loved_track, read_scrobble};
use crate::store::Bearer;

pub async fn set(
    app: &App,
    bearer: &Bearer,
    parameters: &Parameters,
    score: Score,
) -> Result<Value, Failure> {
    let track = read_scrobble(|name| parameters.get(name)).track;
    let love = Love::of_track(track, score).map_err(ApiError::bad_request)?;
    set_love(app, bearer, &love).await.map_err(ApiError::from)?;
    Ok(json!({}))
}

pub async fn list(app: &App, parameters: &Parameters) -> Result<Value, Failure> {
    let (account, paging) = (account(app, parameters).await?, Paging::read(parameters)?);
    let loves = app.store.named_loves(&account).await?;
    let shown = loves.loved_tracks().skip(paging.skip() as usize).take(paging.limit as usize);
    let describe = |love: &Love| {
        let mut described = loved_track(&love.track());
        described["date"] = date(love.changed_at);
        described
    };
    Ok(json!({"lovedtracks": {
        "@attr": paging.attributes(&account, loves.loved_tracks().count() as i64),
        "track": shown.map(describe).collect::<Value>(),
    }}))
}
