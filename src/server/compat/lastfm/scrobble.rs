//! track.scrobble and track.updateNowPlaying.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::reply::{Code, Failure};
use crate::ingest::CheckedScrobbles;
use crate::model::Fault;
use crate::server::App;
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::ApiError;
use crate::services::lastfm::{SOURCE, read_scrobble};
use crate::services::{MAX_SCROBBLES, Scrobble};
use crate::store::Bearer;

const IDENTIFYING_FIELDS: [&str; 3] = ["artist", "track", "timestamp"];

pub async fn scrobble(
    app: &App,
    bearer: &Bearer,
    parameters: &Parameters,
) -> Result<Value, Failure> {
    let suffixes = parameters.suffixes(&IDENTIFYING_FIELDS);
    if suffixes.is_empty() {
        return Err(Failure::new(
            Code::OperationFailed,
            ApiError::bad_request("send artist, track and timestamp"),
        ));
    }
    if suffixes.len() > MAX_SCROBBLES {
        let message = format!("the limit is {MAX_SCROBBLES} scrobbles a request");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message).into());
    }
    let listens: Vec<_> = suffixes.iter().map(|suffix| read_listen(parameters, suffix)).collect();
    // The request as a whole holds the session key, so nothing of it is kept but these fields.
    let mut checked = CheckedScrobbles::default();
    listens.iter().for_each(|listen| checked.push(listen, None));
    let (_, faults) = app.ingest.add_scrobbles(bearer, SOURCE, checked).await?;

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
    let listen =
        read_listen(parameters, parameters.suffixes(&IDENTIFYING_FIELDS).first().unwrap_or(&""));
    // cmusfm tests its session with an empty notice, and expects this error.
    if [&listen.track.artist, &listen.track.title].iter().any(|name| name.trim().is_empty()) {
        return Err(ApiError::bad_request("send artist and track").into());
    }
    let fault = app.ingest.set_now_playing(bearer, listen.track.clone()).await?;
    Ok(json!({"nowplaying": echo(&listen, fault.as_ref())}))
}

fn read_listen(parameters: &Parameters, suffix: &str) -> Scrobble {
    read_scrobble(|name| parameters.get(&format!("{name}{suffix}")))
}

/// Pano Scrobbler cannot read a reply that lacks any of these.
fn echo(listen: &Scrobble, fault: Option<&Fault>) -> Value {
    let uncorrected = |text: &str| json!({"corrected": "0", "#text": text});
    let track = &listen.track;
    let code = match fault.map(Fault::field) {
        None => "0",
        Some("artist") => "1",
        Some("seen_at") => "3",
        Some(_) => "2",
    };
    json!({
        "track": uncorrected(&track.title),
        "artist": uncorrected(&track.artist),
        "album": uncorrected(track.album.as_deref().unwrap_or_default()),
        "albumArtist": uncorrected(track.details.album_artist.as_deref().unwrap_or_default()),
        "timestamp": listen.seen_at().unwrap_or_default().timestamp().to_string(),
        "ignoredMessage": {"code": code, "#text": fault.map(Fault::to_string).unwrap_or_default()},
    })
}
