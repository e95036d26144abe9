//! Apple Music: a list without times, in which a replayed song moves to the top.

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use rcgen::KeyPair;
use serde_json::{Value, json};

use super::{Call, Service, StandIn};

pub struct AppleMusic {
    pub key: KeyPair,
    pub user_token: String,
    /// Newest first.
    recent: Vec<String>,
}

impl Default for AppleMusic {
    fn default() -> Self {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        Self { key, user_token: "the-first+user-token==".to_owned(), recent: Vec::new() }
    }
}

impl StandIn<AppleMusic> {
    pub fn request(&self) -> Value {
        let (pem, user_token) = self.with(|it| (it.key.serialize_pem(), it.user_token.clone()));
        json!({
            "kind": "apple_music", "direction": "in", "url": self.url, "every_seconds": 1,
            "team_id": "TEAM000001", "key_id": "KEY0000001", "private_key": pem, "user_token": user_token,
        })
    }

    pub fn play(&self, titles: impl IntoIterator<Item = impl ToString>) {
        self.with(|apple| {
            for title in titles.into_iter().map(|title| title.to_string()) {
                apple.recent.retain(|other| *other != title);
                apple.recent.insert(0, title);
            }
        });
    }
}

impl Service for AppleMusic {
    fn answer(&mut self, call: &Call) -> (u16, Value) {
        let error = |status: u16, title| {
            (status, json!({"errors": [{"status": status.to_string(), "title": title}]}))
        };
        let token = call.header("authorization").trim_start_matches("Bearer ");
        let public = DecodingKey::from_ec_der(self.key.public_key_raw());
        let token =
            jsonwebtoken::decode::<Value>(token, &public, &Validation::new(Algorithm::ES256));
        let limit: usize = call.query().get("limit").map_or(10, |it| it.parse().unwrap());
        if !token.is_ok_and(|it| {
            it.claims["iss"] == "TEAM000001" && it.header.kid.unwrap() == "KEY0000001"
        }) {
            return error(401, "Unauthorized");
        } else if call.header("music-user-token") != self.user_token {
            return error(403, "Forbidden");
        } else if call.uri.path() != "/v1/me/recent/played/tracks" || limit > 30 {
            return error(400, "Invalid Parameter Value");
        }
        // An upload may have no artist.
        let song = |title: &String| {
            let artist = (title != "Upload").then_some("Ana");
            json!({"id": title, "type": "songs", "attributes": {"name": title, "artistName": artist}})
        };
        let mut page = json!({"data": self.recent.iter().take(limit).map(song).collect::<Value>()});
        if self.recent.len() > limit {
            page["next"] = json!(format!("/v1/me/recent/played/tracks?offset={limit}"));
        }
        (200, page)
    }
}
