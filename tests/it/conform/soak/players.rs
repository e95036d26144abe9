//! A player that keeps its plays until the ListenBrainz or the Last.fm API has taken them.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::ledger::{Heard, Ledger};
use crate::harness::*;

const LAST_FM: &str = "/2.0/?format=json&method=";

#[derive(Clone, Copy)]
pub enum Protocol {
    ListenBrainz,
    LastFm,
}

pub struct Player {
    protocol: Protocol,
    server: Api,
    /// The token, or the session key that it was exchanged for.
    credential: String,
    backlog: Vec<Heard>,
}

impl Player {
    pub fn new(protocol: Protocol, server_url: &str) -> Self {
        let server = Api::new(server_url.to_owned(), Api::client_builder());
        Self { protocol, server, credential: String::new(), backlog: Vec::new() }
    }

    pub async fn sign_in(&mut self, token: &str) {
        self.credential = match self.protocol {
            Protocol::ListenBrainz => token.to_owned(),
            Protocol::LastFm => {
                let path = format!("{LAST_FM}auth.getMobileSession");
                let form = [("username", "me"), ("password", token)];
                let reply = self.server.post_form(&path, &form).await.json(200);
                reply["session"]["key"].as_str().unwrap().to_owned()
            }
        };
    }

    pub fn queue(&mut self, plays: Vec<Heard>) {
        self.backlog.extend(plays);
    }

    /// Whether the backlog is empty afterwards.
    pub async fn flush(&mut self, ledger: &Ledger) -> bool {
        while !self.backlog.is_empty() {
            let at_most = |count: usize| &self.backlog[..count.min(self.backlog.len())];
            let (way, batch, request): (_, _, fn(&Self, &[Heard]) -> _) = match self.protocol {
                Protocol::ListenBrainz => ("ListenBrainz", at_most(100), Self::submit_listens),
                Protocol::LastFm => ("Last.fm", at_most(50), Self::scrobble),
            };
            let Ok(reply) = Reply::try_to(request(self, batch)).await else { return false };
            if reply.status != 200 {
                assert!(matches!(reply.status, 401 | 503), "{way} must discard: {reply:?}");
                return false;
            }
            for play in self.backlog.drain(..batch.len()) {
                ledger.acknowledge(way, &play, &[("seen_at", &play.seen_at())]);
            }
        }
        true
    }

    fn submit_listens(&self, batch: &[Heard]) -> RequestBuilder {
        let payload: Vec<_> = batch.iter().map(Heard::as_listen).collect();
        let server = self.server.as_player(&self.credential);
        let request = server.request(Method::POST, "/1/submit-listens");
        request.json(&json!({"listen_type": "import", "payload": payload}))
    }

    fn scrobble(&self, batch: &[Heard]) -> RequestBuilder {
        let mut form = vec![("sk".to_owned(), self.credential.clone())];
        for (index, play) in batch.iter().enumerate() {
            let fields = [
                ("track", play.title.clone()),
                ("artist", play.artist.to_owned()),
                ("album", play.album.to_owned()),
                ("duration", play.duration_seconds.to_string()),
                ("timestamp", play.unix_time.to_string()),
            ];
            form.extend(fields.map(|(name, value)| (format!("{name}[{index}]"), value)));
        }
        self.server.request(Method::POST, &format!("{LAST_FM}track.scrobble")).form(&form)
    }
}
