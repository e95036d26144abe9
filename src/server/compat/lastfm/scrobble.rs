//! track.scrobble and track.updateNowPlaying.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::parameters::Parameters;
use super::reply::{Code, Failure};
use crate::model::Fault;
use crate::server::App;
use crate::server::compat::listen::{Listen, MAX_LISTENS, announce, submit};
use crate::server::http::error::ApiError;
use crate::store::Bearer;

const IDENTIFYING_FIELDS: [&str; 3] = ["artist", "track", "timestamp"];

pub async fn scrobble(
    app: &App,
    bearer: &Bearer,
    parameters: &Parameters,
) -> Result<Value, Failure> {
    let suffixes = suffixes(parameters);
    if suffixes.is_empty() {
        return Err(Failure::new(
            Code::OperationFailed,
            ApiError::bad_request("send artist, track and timestamp"),
        ));
    }
    if suffixes.len() > MAX_LISTENS {
        let message = format!("the limit is {MAX_LISTENS} scrobbles a request");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message).into());
    }
    let listens: Vec<_> = suffixes.iter().map(|suffix| read_listen(parameters, suffix)).collect();
    // The request as a whole holds the session key, so nothing of it is kept but these fields.
    let faults = submit(app, bearer, "lastfm", &listens, |_| None).await?;

    let ignored = faults.iter().flatten().count();
    let mut echoes: Vec<_> =
        listens.iter().zip(&faults).map(|(listen, fault)| echo(listen, fault.as_ref())).collect();
    let echoes = if echoes.len() == 1 { echoes.remove(0) } else { echoes.into() };
    Ok(
        json!({"scrobbles": {"@attr": {"accepted": listens.len() - ignored, "ignored": ignored}, "scrobble": echoes}}),
    )
}

pub async fn update_now_playing(
    app: &App,
    bearer: &Bearer,
    parameters: &Parameters,
) -> Result<Value, Failure> {
    let listen = read_listen(parameters, suffixes(parameters).first().unwrap_or(&""));
    let fault = announce(app, bearer, &listen).await?;
    Ok(json!({"nowplaying": echo(&listen, fault.as_ref())}))
}

/// What follows each play's field names: nothing for a lone play, else `[0]`, `[1]` and so on,
/// gaps and all. Shorter sorts first, which is numeric order.
fn suffixes(parameters: &Parameters) -> Vec<&str> {
    let suffixes = parameters
        .names()
        .flat_map(|name| IDENTIFYING_FIELDS.map(|field| name.strip_prefix(field)));
    let indexes = suffixes.flatten().filter(|suffix| suffix.is_empty() || suffix.starts_with('['));
    indexes
        .map(|suffix| (suffix.len(), suffix))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|(_, suffix)| suffix)
        .collect()
}

fn read_listen(parameters: &Parameters, suffix: &str) -> Listen {
    let field = |name: &str| parameters.get(&format!("{name}{suffix}")).map(str::to_owned);
    Listen {
        time: field("timestamp"),
        artist: field("artist"),
        title: field("track"),
        album: field("album"),
        duration_seconds: field("duration"),
        ..Listen::default()
    }
}

/// Pano Scrobbler cannot read a reply that lacks any of these.
fn echo(listen: &Listen, fault: Option<&Fault>) -> Value {
    let uncorrected = |text: &Option<String>| json!({"corrected": "0", "#text": text.as_deref().unwrap_or_default()});
    let code = match fault.map(Fault::field) {
        None => "0",
        Some("artist") => "1",
        Some("seen_at") => "3",
        Some(_) => "2",
    };
    json!({
        "track": uncorrected(&listen.title),
        "artist": uncorrected(&listen.artist),
        "album": uncorrected(&listen.album),
        "albumArtist": uncorrected(&None),
        "timestamp": listen.seen_at().unwrap_or_default().timestamp().to_string(),
        "ignoredMessage": {"code": code, "#text": fault.map(Fault::to_string).unwrap_or_default()},
    })
}
