//! Fetching Apple Music's list of recently played tracks.

use std::time::Duration;

use anyhow::{Context, Result};
use chrono::Utc;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};

use crate::client::http::{Http, Reply, Secret, excerpt};
use crate::client::{Cause, SendError, ServerUrl};
use crate::services::apple_music::{ListItem, parse_list};

/// Asking for `songs` alone would miss tracks played from the library.
const RECENT_TRACKS: &str = "/v1/me/recent/played/tracks?limit=30&types=songs,library-songs";
const NOT_A_KEY: &str = "the key is not a MusicKit private key (a .p8 file)";

/// A MusicKit key, which signs developer tokens.
pub struct DeveloperKey {
    key: EncodingKey,
    key_id: String,
    team_id: String,
}

impl DeveloperKey {
    pub fn new(pem: &str, key_id: String, team_id: String) -> Result<Self> {
        let key = EncodingKey::from_ec_pem(pem.as_bytes()).ok().context(NOT_A_KEY)?;
        let key = Self { key, key_id, team_id };
        // A key on the wrong curve fails only when it signs, so one token is signed now.
        key.token().map(|_| key)
    }

    /// Signs a developer token that is valid for an hour.
    pub fn token(&self) -> Result<String> {
        const LIFETIME: Duration = Duration::from_secs(3600);
        let header = Header { kid: Some(self.key_id.clone()), ..Header::new(Algorithm::ES256) };
        let now = Utc::now();
        let claims = json!({"iss": self.team_id, "iat": now.timestamp(), "exp": (now + LIFETIME).timestamp()});
        jsonwebtoken::encode(&header, &claims, &self.key).ok().context(NOT_A_KEY)
    }
}

pub struct AppleMusic {
    pub url: ServerUrl,
    pub developer_token: Secret,
    pub user_token: Secret,
}

impl AppleMusic {
    pub fn recently_played(&self, http: &Http) -> Result<Vec<ListItem>, SendError> {
        let reply = self.request(http).map_err(SendError::outage)?;
        let (cause, explanation) = match reply.status {
            200 => {
                let list = parse_list(&String::from_utf8_lossy(&reply.body));
                return list.map_err(|error| SendError::outage(format!("Apple Music: {error:#}")));
            }
            401 => (Cause::Credential, "check the key, its id and the team id".to_owned()),
            403 => {
                let advice = "the user token has expired or was revoked; get a new one";
                (Cause::Credential, advice.to_owned())
            }
            _ => {
                let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
                let title = body["errors"][0]["title"].as_str().unwrap_or("no reason given");
                (Cause::Outage { retry_after: reply.retry_after }, excerpt(title))
            }
        };
        let status = reply.status;
        Err(SendError::new(cause, format!("Apple Music answered HTTP {status}: {explanation}")))
    }

    fn request(&self, http: &Http) -> Result<Reply> {
        let (developer, user) = (self.developer_token.bearer()?, self.user_token.header()?);
        http.send(Method::GET, self.url.join(RECENT_TRACKS)?, |request| {
            request.header(AUTHORIZATION, developer).header("music-user-token", user)
        })
    }
}
