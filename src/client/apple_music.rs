//! Fetching Apple Music's list of recently played tracks.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::Utc;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::ServerUrl;
use crate::client::http::{Http, Secret, excerpt};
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
    pub key: DeveloperKey,
    pub user_token: Secret,
}

impl AppleMusic {
    pub fn recently_played(&self, http: &Http) -> Result<Vec<ListItem>> {
        let (developer_token, user_token) = (self.key.token()?, self.user_token.header()?);
        let reply = http.send(Method::GET, self.url.join(RECENT_TRACKS)?, |request| {
            request.bearer_auth(developer_token).header("music-user-token", user_token)
        })?;
        let explanation = match reply.status {
            200 => return parse_list(&String::from_utf8_lossy(&reply.body)).context("Apple Music"),
            401 => "check the key, its id and the team id".to_owned(),
            403 => "the user token has expired or was revoked; get a new one".to_owned(),
            _ => {
                let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
                excerpt(body["errors"][0]["title"].as_str().unwrap_or("no reason given"))
            }
        };
        bail!("Apple Music answered HTTP {}: {explanation}", reply.status)
    }
}
