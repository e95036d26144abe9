//! A viewer of the live card.

use reqwest::{Method, Response};
use serde_json::Value;

use super::Server;

pub struct Events {
    response: Response,
    unread: String,
}

impl Events {
    pub async fn open(server: &Server) -> Self {
        let response =
            server.visitor.request(Method::GET, "/u/me/now.events?limit=1").send().await.unwrap();
        Self { response, unread: String::new() }
    }

    /// `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some((line, rest)) = self.unread.split_once('\n') {
                let card =
                    line.strip_prefix("data: ").map(|json| serde_json::from_str(json).unwrap());
                self.unread = rest.to_owned();
                if card.is_some() {
                    return card;
                }
            }
            self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
        }
    }
}
