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
        Self::at(server, "/u/me/now.events?limit=1").await
    }

    pub async fn at(server: &Server, path: &str) -> Self {
        let response = server.visitor.request(Method::GET, path).send().await.unwrap();
        Self { response, unread: String::new() }
    }

    /// `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Value> {
        Some(serde_json::from_str(&self.next_field("data").await?).unwrap())
    }

    /// Pings are passed over.
    pub async fn next_field(&mut self, name: &str) -> Option<String> {
        loop {
            while let Some((line, rest)) = self.unread.split_once('\n') {
                let field = line.split_once(':').filter(|it| it.0 == name && it.1 != " ping");
                let value = field.map(|(_, value)| value.trim_start().to_owned());
                self.unread = rest.to_owned();
                if value.is_some() {
                    return value;
                }
            }
            self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
        }
    }
}
