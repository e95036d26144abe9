//! user.getRecentTracks and user.getInfo. Last.fm writes its numbers as strings.

use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::reply::{Code, Failure};
use super::session::presented_key;
use crate::card::web_url;
use crate::catalog::Loves;
use crate::model::Track;
use crate::server::App;
use crate::server::compat::history::{readable_account, seconds_span, whole_number};
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::ApiError;
use crate::server::limits::token_auth::Access;
use crate::services::lastfm::{no_images, recent_track};
use crate::store::{Account, Slice};

const DEFAULT_LIMIT: i64 = 50;
const MAX_LIMIT: i64 = 1000;

pub struct Paging {
    pub limit: i64,
    page: i64,
}

impl Paging {
    pub fn read(parameters: &Parameters) -> Result<Self, ApiError> {
        let number = |name| whole_number(name, parameters.get(name));
        Ok(Self {
            limit: number("limit")?.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT),
            page: number("page")?.unwrap_or(1).clamp(1, i32::MAX.into()),
        })
    }

    pub fn skip(&self) -> i64 {
        (self.page - 1) * self.limit
    }

    pub fn attributes(&self, account: &Account, total: i64) -> Value {
        json!({
            "user": account.name,
            "page": self.page.to_string(),
            "perPage": self.limit.to_string(),
            "totalPages": ((total + self.limit - 1) / self.limit).max(1).to_string(),
            "total": total.to_string(),
        })
    }
}

pub async fn recent_tracks(app: &App, parameters: &Parameters) -> Result<Value, Failure> {
    let (account, paging) = (account(app, parameters).await?, Paging::read(parameters)?);
    let number = |name| whole_number(name, parameters.get(name));
    let to = number("to")?;
    let span = seconds_span(number("from")?, to);
    let is_extended = parameters.get("extended").is_some_and(|extended| extended != "0");

    let store = &app.store;
    let total = store.count_listens(account.id, span).await?;
    let skip = paging.skip();
    let slice = Slice::Newest { limit: paging.limit as u32, skip };
    let plays =
        if skip < total { store.listens(account.id, span, slice).await? } else { Vec::new() };
    let playing = if skip == 0 && to.is_none() {
        store.now_playing(account.id).await?.map(|it| it.track)
    } else {
        None
    };

    let loves = if is_extended { Some(store.loves(&account).await?) } else { None };
    let describe = |track, key, when| describe(track, loves.as_deref(), key, when);
    let playing =
        playing.iter().map(|track| describe(track, "@attr", json!({"nowplaying": "true"})));
    let played = plays.iter().map(|play| describe(&play.track, "date", date(play.seen_at)));
    Ok(json!({"recenttracks": {
        "@attr": paging.attributes(&account, total),
        "track": playing.chain(played).collect::<Value>(),
    }}))
}

pub async fn user_info(app: &App, parameters: &Parameters) -> Result<Value, Failure> {
    let account = account(app, parameters).await?;
    let plays = app.store.count_listens(account.id, seconds_span(None, None)).await?;
    let registered = account.created_at.timestamp();
    Ok(json!({"user": {
        "name": account.name,
        "realname": "",
        "url": "",
        "country": "None",
        "type": "user",
        "subscriber": "0",
        "playcount": plays.to_string(),
        "image": no_images(),
        "registered": {"unixtime": registered.to_string(), "#text": registered},
    }}))
}

/// The account that `user` names, or else the session's own.
pub async fn account(app: &App, parameters: &Parameters) -> Result<Account, Failure> {
    let bearer = match parameters.get("sk") {
        Some(_) => {
            Some(app.token_auth.authenticate(presented_key(parameters)?, Access::Read).await?)
        }
        None => None,
    };
    let own_name = bearer.as_ref().map(|bearer| bearer.account_name.to_string());
    let name = parameters.get("user").or(own_name.as_deref());
    let name = name.ok_or_else(|| ApiError::bad_request("user is required"))?;
    readable_account(app, bearer.as_ref(), name, |account| account.public_history).await.map_err(
        |error| match error.status() {
            StatusCode::UNAUTHORIZED => Failure::new(Code::SignInRequired, error),
            _ => error.into(),
        },
    )
}

pub fn date(time: DateTime<Utc>) -> Value {
    json!({"uts": time.timestamp().to_string(), "#text": time.format("%d %b %Y, %H:%M").to_string()})
}

/// `key` and `when` say when it was played, or that it is playing. Given the loves, it takes the
/// extended form.
fn describe(track: &Track, loves: Option<&Loves>, key: &str, when: Value) -> Value {
    let url = web_url(track.url.as_deref()).unwrap_or_default();
    let mut described = recent_track(track, url, loves.is_some());
    described[key] = when;
    if let Some(loves) = loves {
        described["loved"] = json!(if loves.has(track) { "1" } else { "0" });
    }
    described
}
