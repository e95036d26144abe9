//! Fetching from Apple Music, with the client's request and its detector.

use chrono::Utc;
use serde_json::json;

use super::{Fetched, SignedIn, Source};
use crate::client::apple_music::{AppleMusic, DeveloperKey};
use crate::client::{Http, NewPlays, Secret, SendError, ServerUrl};
use crate::connections::Credential;
use crate::ingest::Polled;
use crate::model::Checked;
use crate::services::Scrobble;

pub struct AppleMusicSource(AppleMusic);

/// A developer token that lasts an hour.
pub fn sign_token(credential: &Credential) -> Result<String, String> {
    let [team_id, key_id, pem] =
        ["team_id", "key_id", "private_key"].map(|name| credential.required(name));
    let (team_id, key_id) = (team_id?.to_owned(), key_id?.to_owned());
    let token = DeveloperKey::new(pem?, key_id, team_id).and_then(|key| key.token());
    token.map_err(|error| error.to_string())
}

impl AppleMusicSource {
    pub fn new(url: ServerUrl, credential: &Credential) -> Result<Self, String> {
        let developer_token = match credential.get("developer_token") {
            Some(_) => credential.token("developer_token")?,
            None => Secret::new(&sign_token(credential)?).map_err(|why| why.to_string())?,
        };
        Ok(Self(AppleMusic { url, developer_token, user_token: credential.token("user_token")? }))
    }

    /// The first list becomes the bookmark, so every play from this moment on is found.
    pub fn sign_in(&self) -> Result<SignedIn, SendError> {
        let bookmark = Some(self.fetch("")?.polled.bookmark);
        Ok(SignedIn { bookmark, ..SignedIn::as_user(&self.0.url, None) })
    }
}

impl Source for AppleMusicSource {
    fn fetch(&self, bookmark: &str) -> Result<Fetched, SendError> {
        let listed = self.0.recently_played(&Http::for_service())?;
        let bookmark: Vec<String> = serde_json::from_str(bookmark).unwrap_or_default();
        let new = NewPlays::find(&bookmark, &listed).map_err(SendError::outage)?;
        let mut bad = Vec::new();
        let plays = new.stamped(Utc::now(), |item, play| {
            let scrobble =
                Scrobble { time: Some(play.seen_at.to_rfc3339()), track: item.track.clone() };
            Checked::new(play).map_err(|fault| bad.push((scrobble, fault))).ok()
        });
        let polled = Polled { plays, bad, bookmark: json!(new.bookmark).to_string() };
        Ok(Fetched { polled, has_more: false })
    }
}
