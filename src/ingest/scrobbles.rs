//! Plays from ListenBrainz and Last.fm players. Some of those resend a refused batch for ever and
//! some drop it whole, so here a bad play is set aside and never refuses the others.

use chrono::Utc;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Ingest;
use crate::model::{Batch, Checked, Draft, Fault, MAX_TEXT_CHARS, Play, Track, derived_id};
use crate::services::Scrobble;
use crate::store::{Bearer, StoreError};
use crate::wire::Receipt;

/// Past this many bytes of bad scrobbles the request's own body is kept, where it may be. Writing
/// them out would take several times its size.
const MAX_BAD_BYTES: usize = 1024 * 1024;

/// The field in which a bad scrobble is kept as it was sent.
pub(super) const ORIGINAL: &str = "original";

/// A request's scrobbles, sorted into good and bad.
#[derive(Default)]
pub struct CheckedScrobbles<'a> {
    good: Batch,
    /// What is wrong with each scrobble, in the order sent.
    faults: Vec<Option<Fault>>,
    /// The bad ones as JSON, with commas between.
    bad: String,
    /// The request's body, unless it holds a credential.
    body: Option<&'a [u8]>,
    keeps_body: bool,
}

impl<'a> CheckedScrobbles<'a> {
    pub fn of_body(body: &'a [u8]) -> Self {
        Self { body: Some(body), ..Self::default() }
    }

    pub fn good_plays(&self) -> &[Checked<Play>] {
        &self.good.plays
    }

    /// `original` is the scrobble as it was sent, to be kept with a bad one.
    pub fn push(&mut self, scrobble: &Scrobble, original: Option<&str>) {
        self.push_with_id(scrobble, None, original);
    }

    /// Without an id of its own, the play gets the derived one.
    pub fn push_with_id(&mut self, scrobble: &Scrobble, id: Option<Uuid>, original: Option<&str>) {
        let fault = scrobble.check_with_id(id).map(|play| self.good.plays.push(play)).err();
        if fault.is_some() {
            let size = self.bad.len() + original.map_or(0, str::len);
            self.keeps_body |= self.body.is_some() && size > MAX_BAD_BYTES;
            if !self.keeps_body {
                let comma = if self.bad.is_empty() { "" } else { "," };
                self.bad += &format!("{comma}{}", as_native_play(scrobble, original));
            }
        }
        self.faults.push(fault);
    }
}

/// The owner can mend this form and send it to the native route.
pub(super) fn as_native_play(scrobble: &Scrobble, original: Option<&str>) -> Value {
    let (track, time) = (scrobble.track.clone().without_bad_options(), scrobble.seen_at());
    let cut = |name: &str| Some(name.chars().take(MAX_TEXT_CHARS as usize).collect());
    let seen_at = time.unwrap_or_default();
    let id = derived_id(seen_at, &Track::named(cut(&track.artist), cut(&track.title)));
    let mut item = json!(Play { id, track, seen_at });
    if time.is_none() {
        item["seen_at"] = json!(scrobble.time);
    }
    item[ORIGINAL] = json!(original);
    item
}

/// The error that is kept with what a player sent, which may not be in the native form.
pub fn sent_through(source: &str, problem: &str) -> String {
    format!("{problem} (sent through the {source} API)")
}

impl Ingest {
    /// Stores the good scrobbles and keeps the bad ones among the rejected. Also returns each one's fault.
    pub async fn add_scrobbles(
        &self,
        bearer: &Bearer,
        source: &'static str,
        scrobbles: CheckedScrobbles<'_>,
    ) -> Result<(Receipt, Vec<Option<Fault>>), StoreError> {
        let CheckedScrobbles { good, faults, bad, body, keeps_body } = scrobbles;
        // If either write fails the player resends, and neither then adds anything twice.
        let receipt = self.add_batch(bearer, source, good).await?;
        if let Some(fault) = faults.iter().flatten().next() {
            let error = sent_through(source, &format!("plays[0].{fault}"));
            let bad = format!("{{\"plays\":[{bad}]}}");
            let kept = body.filter(|_| keeps_body).unwrap_or(bad.as_bytes());
            self.keep_rejected(bearer, kept, &error, false).await?;
        }
        Ok((receipt, faults))
    }

    /// Shows the track on the card. A bad one is only a lost notice, so it is not kept.
    pub async fn set_now_playing(
        &self,
        bearer: &Bearer,
        track: Track,
    ) -> Result<Option<Fault>, StoreError> {
        match Draft::new(Utc::now(), track).check() {
            Ok(play) => self.store.set_now_playing(bearer.into(), &play.track).await.map(|()| None),
            Err(fault) => Ok(Some(fault)),
        }
    }
}
