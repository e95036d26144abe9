//! A play as either API sends it: with no id, and with optional fields that cannot be trusted.

use chrono::{DateTime, SubsecRound, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::{Checked, Fault, MAX_TEXT_CHARS, Play, Track, derived_id};
use crate::server::Shared;
use crate::services::unix_time;
use crate::store::{Bearer, StoreError};
use crate::wire::Batch;

/// Ten times what either service allows in a request.
pub const MAX_LISTENS: usize = 10_000;

/// Every field as text, as it came.
#[derive(Default)]
pub struct Listen {
    pub time: Option<String>,
    pub artist: Option<String>,
    pub title: Option<String>,
    pub album: Option<String>,
    pub duration_ms: Option<String>,
    pub duration_seconds: Option<String>,
    pub release_mbid: Option<String>,
    pub url: Option<String>,
    pub isrc: Option<String>,
}

impl Listen {
    pub fn to_play(&self) -> Result<Checked<Play>, Fault> {
        let not_a_time = || Fault::new("seen_at", "must be a Unix time in seconds");
        self.play_at(self.seen_at().ok_or_else(not_a_time)?)
    }

    fn play_at(&self, seen_at: DateTime<Utc>) -> Result<Checked<Play>, Fault> {
        let track = self.track();
        Checked::new(Play { id: derived_id(seen_at, &track), track, seen_at })
    }

    /// An optional field that makes no sense is left out.
    fn track(&self) -> Track {
        let storable = |text: &Option<String>| {
            text.clone().filter(|text| text.chars().count() as u64 <= MAX_TEXT_CHARS)
        };
        let milliseconds = |text: &Option<String>, per_unit: f64| {
            let milliseconds = (number(text.as_deref()?)? * per_unit).round();
            i32::try_from(milliseconds as i64).ok().filter(|milliseconds| *milliseconds > 0)
        };
        let release =
            self.release_mbid.as_deref().and_then(|mbid| Uuid::try_parse(mbid.trim()).ok());
        Track {
            title: self.title.clone().unwrap_or_default(),
            artist: self.artist.clone().unwrap_or_default(),
            album: storable(&self.album),
            track_id: None,
            duration_ms: milliseconds(&self.duration_ms, 1.0)
                .or_else(|| milliseconds(&self.duration_seconds, 1000.0)),
            artwork_url: release
                .map(|mbid| format!("https://coverartarchive.org/release/{mbid}/front-250")),
            url: storable(&self.url),
            isrc: storable(&self.isrc),
        }
    }

    /// To the whole second. Milliseconds are a common slip, and ISO 8601 is all that an iOS
    /// Shortcut can write.
    pub fn seen_at(&self) -> Option<DateTime<Utc>> {
        let text = self.time.as_deref()?;
        match number(text) {
            Some(number) => unix_time(number),
            None => Some(text.trim().parse::<DateTime<Utc>>().ok()?.trunc_subsecs(0)),
        }
    }

    /// In the form that the ingest route takes, so that the owner can mend it and send it there.
    fn to_wire(&self) -> Value {
        let (track, seen_at) = (self.track(), self.seen_at());
        let mut item = json!(track);
        item["id"] = json!(derived_id(seen_at.unwrap_or_default(), &track));
        item["seen_at"] = seen_at.map_or(json!(self.time), |seen_at| json!(seen_at));
        item
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Stores the good listens and keeps the bad ones among the rejected. Returns each one's fault.
///
/// `original` gives a listen as it was sent, to be kept with a bad one.
pub async fn submit(
    app: &Shared,
    bearer: &Bearer,
    source: &'static str,
    listens: &[Listen],
    original: impl Fn(usize) -> Option<String>,
) -> Result<Vec<Option<Fault>>, StoreError> {
    let (mut batch, mut bad, mut faults) = (Batch::default(), Vec::new(), Vec::new());
    for (index, listen) in listens.iter().enumerate() {
        let fault = listen.to_play().map(|play| batch.plays.push(play)).err();
        if fault.is_some() {
            let mut item = listen.to_wire();
            item["original"] = json!(original(index));
            bad.push(item);
        }
        faults.push(fault);
    }

    // If either write fails the client resends, and neither then adds anything twice.
    app.store_batch(bearer, source, batch).await?;
    if let Some(fault) = faults.iter().flatten().next() {
        let error = format!("plays[0].{fault} (sent through the {source} API)");
        app.keep_rejected(bearer, json!({"plays": bad}).to_string().as_bytes(), &error).await?;
        tracing::warn!(account = %bearer.account_name, items = bad.len(), error, "kept bad listens among the rejected");
    }
    Ok(faults)
}

/// Shows the listen on the card. One that is bad is only a lost notice, so it is not kept.
pub async fn announce(
    app: &Shared,
    bearer: &Bearer,
    listen: &Listen,
) -> Result<Option<Fault>, StoreError> {
    match listen.play_at(Utc::now()) {
        Ok(play) => app.store.set_now_playing(bearer.into(), &play.track).await.map(|()| None),
        Err(fault) => Ok(Some(fault)),
    }
}
