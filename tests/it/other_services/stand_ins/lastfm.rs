//! Last.fm: every call is signed, and a 200 can ignore a play.

use std::collections::BTreeMap;

use chrono::Utc;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::{Call, Service, StandIn};

const TOKEN: &str = "0123456789abcdef0123456789abcdef";

pub struct Lastfm {
    pub session_key: String,
    pub is_approved: bool,
    pub daily_limit: usize,
    /// Each play's parameters, in the order in which they came.
    pub scrobbles: Vec<BTreeMap<String, String>>,
    pub playing: Vec<String>,
}

impl Default for Lastfm {
    fn default() -> Self {
        let session_key = "the-first-session-key".to_owned();
        Self {
            session_key,
            is_approved: false,
            daily_limit: 700,
            scrobbles: vec![],
            playing: vec![],
        }
    }
}

impl Lastfm {
    pub const KEY: &str = "the-api-key-of-ada";
    pub const SECRET: &str = "the-shared-secret-of-ada";
}

impl StandIn<Lastfm> {
    pub fn request(&self) -> Value {
        json!({
            "kind": "lastfm", "direction": "out", "url": format!("{}/2.0/", self.url), "api_key": Lastfm::KEY,
            "api_secret": Lastfm::SECRET, "session_key": self.with(|it| it.session_key.clone()),
        })
    }

    pub fn titles(&self) -> Vec<String> {
        self.with(|it| it.scrobbles.iter().map(|play| play["track"].clone()).collect())
    }
}

impl Service for Lastfm {
    fn answer(&mut self, call: &Call) -> (u16, Value) {
        if call.uri.path() == "/api/auth/" {
            self.is_approved =
                call.query()["token"] == TOKEN && call.query()["api_key"] == Self::KEY;
            return (200, json!("Application authenticated"));
        }
        assert_eq!(call.uri.path(), "/2.0/");
        let mut form: BTreeMap<String, String> = serde_urlencoded::from_str(&call.body).unwrap();
        let (signature, format) = (form.remove("api_sig").unwrap(), form.remove("format").unwrap());
        assert_eq!(format, "json");
        let signed = String::from_iter(form.iter().map(|(name, value)| format!("{name}{value}")));
        let error =
            |status, code: u8, message: &str| (status, json!({"error": code, "message": message}));
        match &*form["method"] {
            _ if form["api_key"] != Self::KEY => error(403, 10, "Invalid API key"),
            _ if signature != hex::encode(Md5::digest(signed + Self::SECRET)) => {
                error(403, 13, "Invalid method signature supplied")
            }
            "auth.getToken" => (200, json!({"token": TOKEN})),
            "auth.getSession" if form["token"] != TOKEN => {
                error(403, 4, "Invalid authentication token")
            }
            "auth.getSession" if !self.is_approved => {
                error(403, 14, "This token has not been authorized")
            }
            "auth.getSession" => {
                (200, json!({"session": {"name": "ada", "key": self.session_key}}))
            }
            _ if form["sk"] != self.session_key => error(403, 9, "Invalid session key"),
            "user.getInfo" => (200, json!({"user": {"name": "ada"}})),
            "track.updateNowPlaying" => {
                self.playing.push(form["track"].clone());
                (200, json!({"nowplaying": {"ignoredMessage": {"code": "0", "#text": ""}}}))
            }
            "track.scrobble"
                if form.contains_key("track[50]") || form.values().any(|it| it == "Malformed") =>
            {
                error(400, 6, "Invalid parameters")
            }
            "track.scrobble" => (200, self.scrobble(&form)),
            _ => error(400, 3, "Invalid Method"),
        }
    }
}

impl Lastfm {
    fn scrobble(&mut self, form: &BTreeMap<String, String>) -> Value {
        let play_at = |index: usize| -> BTreeMap<_, _> {
            let suffix = format!("[{index}]");
            form.iter()
                .filter_map(|(name, it)| Some((name.strip_suffix(&suffix)?.to_owned(), it.clone())))
                .collect()
        };
        let plays = (0..).map(play_at).take_while(|play| !play.is_empty());
        let codes: Vec<_> = plays.map(|play| self.take(play)).collect();
        let ignored = codes.iter().filter(|code| **code != 0).count();
        let result = |code: &u8| json!({"ignoredMessage": {"code": code.to_string(), "#text": ""}});
        let results = match &codes[..] {
            [lone] => result(lone),
            several => several.iter().map(result).collect(),
        };
        json!({"scrobbles": {"@attr": {"accepted": codes.len() - ignored, "ignored": ignored}, "scrobble": results}})
    }

    /// An exact repeat is dropped, and still counts as accepted.
    fn take(&mut self, play: BTreeMap<String, String>) -> u8 {
        let age = Utc::now().timestamp() - play["timestamp"].parse::<i64>().unwrap();
        let is_short = play.get("duration").is_some_and(|it| it.parse::<u32>().unwrap() <= 30);
        match age {
            _ if play["artist"] == "Unknown Artist"
                || play.values().any(String::is_empty)
                || is_short =>
            {
                1
            }
            1_209_601.. => 3,
            ..-300 => 4,
            _ if self.scrobbles.contains(&play) => 0,
            _ if self.scrobbles.len() >= self.daily_limit => 5,
            _ => {
                self.scrobbles.push(play);
                0
            }
        }
    }
}
