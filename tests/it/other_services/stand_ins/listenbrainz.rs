//! ListenBrainz: one bad listen refuses its whole request, and a repeat is dropped.

use std::collections::HashSet;

use chrono::Utc;
use serde_json::{Value, json};

use super::{Call, Service, StandIn};

const OLDEST_ALLOWED: i64 = 1_033_430_400;

pub struct Listenbrainz {
    pub token: String,
    /// In the order in which they came.
    pub listens: Vec<Value>,
    submitted: HashSet<String>,
    pub playing: Vec<Value>,
    pub refused_artist: &'static str,
    /// As Maloja does, which then answers 200.
    pub stops_at_a_repeat: bool,
}

impl Default for Listenbrainz {
    fn default() -> Self {
        Self {
            token: "the-first-token-of-ada".to_owned(),
            listens: Vec::new(),
            submitted: HashSet::new(),
            playing: Vec::new(),
            refused_artist: "Refused",
            stops_at_a_repeat: false,
        }
    }
}

impl StandIn<Listenbrainz> {
    pub fn request(&self, direction: &str) -> Value {
        let (url, token) = (&self.url, self.with(|it| it.token.clone()));
        json!({"kind": "listenbrainz", "direction": direction, "url": url, "token": token, "every_seconds": 1})
    }

    pub fn titles(&self) -> Vec<String> {
        let title = |it: &Value| it["track_metadata"]["track_name"].as_str().unwrap().to_owned();
        self.with(|it| it.listens.iter().map(title).collect())
    }

    /// A listen from some other player.
    pub fn add(&self, title: &str, listened_at: i64, inserted_at: i64) {
        let names = json!({"artist_name": "Ana", "track_name": title});
        let listen = json!({"listened_at": listened_at, "inserted_at": inserted_at, "track_metadata": names});
        self.with(|it| it.listens.push(listen));
    }
}

impl Service for Listenbrainz {
    fn answer(&mut self, call: &Call) -> (u16, Value) {
        assert!(call.header("user-agent").starts_with("spinslip/"));
        let is_known = call.header("authorization") == format!("Token {}", self.token);
        let error = |code: u16, error: &str| (code, json!({"code": code, "error": error}));
        match call.uri.path().split_once("/1/").unwrap_or_default().1 {
            "validate-token" if is_known => (200, json!({"valid": true, "user_name": "ada lind"})),
            "validate-token" => (200, json!({"valid": false, "message": "Token invalid."})),
            _ if !is_known => error(401, &format!("Invalid {}", call.header("authorization"))),
            "user/ada%20lind/listens" => (200, self.page(call)),
            "submit-listens" => match self.submit(&serde_json::from_str(&call.body).unwrap()) {
                Ok(()) => (200, json!({"status": "ok"})),
                Err(why) => error(400, why),
            },
            _ => error(404, "Not found"),
        }
    }
}

impl Listenbrainz {
    fn submit(&mut self, body: &Value) -> Result<(), &'static str> {
        let (kind, listens) =
            (body["listen_type"].as_str().unwrap(), body["payload"].as_array().unwrap());
        if !(1..=if kind == "import" { 1000 } else { 1 }).contains(&listens.len()) {
            return Err("Wrong number of listens");
        }
        listens.iter().try_for_each(|listen| self.check(listen, kind))?;
        if kind == "playing_now" {
            self.playing.push(listens[0]["track_metadata"].clone());
            return Ok(());
        }
        for listen in listens {
            if self.submitted.insert(listen.to_string()) {
                self.listens.push(crate::harness::with(
                    listen.clone(),
                    "inserted_at",
                    Utc::now().timestamp(),
                ));
            } else if self.stops_at_a_repeat {
                break;
            }
        }
        Ok(())
    }

    fn check(&self, listen: &Value, kind: &str) -> Result<(), &'static str> {
        let (metadata, time) = (&listen["track_metadata"], listen["listened_at"].as_i64());
        let allowed = OLDEST_ALLOWED..Utc::now().timestamp() + 3600;
        match time {
            _ if metadata["artist_name"] == self.refused_artist => {
                Err("That artist is not allowed")
            }
            _ if metadata.get("release_name").is_some_and(Value::is_null) => Err("A null release"),
            _ if metadata["additional_info"]["duration_ms"] == 0 => Err("A duration of zero"),
            None if kind == "playing_now" => Ok(()),
            Some(time) if kind != "playing_now" && allowed.contains(&time) => Ok(()),
            _ => Err("Value for key listened_at is out of range"),
        }
    }

    /// Newest first, and `max_ts` is exclusive.
    fn page(&self, call: &Call) -> Value {
        let number =
            |name: &str, default| call.query().get(name).map_or(default, |it| it.parse().unwrap());
        let time = |listen: &Value| listen["listened_at"].as_i64().unwrap();
        let before = number("max_ts", i64::MAX);
        let mut listens: Vec<_> = self.listens.iter().filter(|it| time(it) < before).collect();
        listens.sort_by_key(|listen| -time(listen));
        listens.truncate(number("count", 25).min(1000) as usize);
        let oldest = self.listens.iter().map(time).min().unwrap_or(0);
        json!({"payload": {"count": listens.len(), "listens": listens, "oldest_listen_ts": oldest}})
    }
}
