//! Connections to other services, against stand-ins and other spinslips.

mod alerts;
mod commands;
mod fetching;
mod lastfm;
mod pages;
mod relaying;
mod secrets;
mod spinslips;
pub mod stand_ins;

use std::ops::Range;

use serde_json::{Value, json};

use self::stand_ins::*;
use crate::harness::*;

pub const CONNECTIONS: &str = "/admin/v1/accounts/me/connections";

/// One connection of `me`, through the admin routes.
pub struct Connection {
    pub admin: Api,
    pub path: String,
}

impl Connection {
    pub async fn make(server: &Server, request: Value) -> Self {
        let made = server.admin.post(CONNECTIONS, request).await.json(201);
        let path = format!("{CONNECTIONS}/{}", made["id"].as_str().unwrap());
        Self { admin: server.admin.clone(), path }
    }

    pub fn id(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }

    pub async fn listed(&self) -> Value {
        let list = self.admin.get(CONNECTIONS).await.json(200);
        let mut all = list["connections"].as_array().unwrap().iter();
        all.find(|it| it["id"] == self.id()).unwrap().clone()
    }

    pub async fn until(&self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let probe = async || Some(self.listed().await).filter(|it| it[field] == value);
        eventually(&format!("{field} is {value}"), probe).await
    }

    pub async fn drained(&self) -> Value {
        self.until("waiting", 0).await
    }

    pub async fn change(&self, changes: Value) -> Reply {
        self.admin.patch(&self.path, changes).await
    }

    /// It also cuts a backoff short.
    pub async fn retry(&self) -> Value {
        self.admin.post(&format!("{}/retry", self.path), json!({})).await.json(200)
    }

    pub async fn retry_until_error(&self, reason: &str) -> Value {
        let probe = async || {
            self.retry().await;
            Some(self.listed().await).filter(|it| it["last_error"].to_string().contains(reason))
        };
        eventually(reason, probe).await
    }

    /// Each as `title: reason`, oldest first.
    pub async fn set_aside(&self) -> Vec<String> {
        let list = self.admin.get(&format!("{}/set_aside", self.path)).await.json(200);
        let line = |it: &Value| format!("{}: {}", text(&it["title"]), text(&it["reason"]));
        list["set_aside"].as_array().unwrap().iter().rev().map(line).collect()
    }
}

async fn relaying_to_listenbrainz() -> (Fixture, StandIn<Listenbrainz>, Connection) {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    let connection = Connection::make(&app.server, service.request("out")).await;
    (app, service, connection)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn tracks(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|n| format!("Track {n}")).collect()
}

/// Oldest first.
async fn stored_titles(phone: &Api) -> Vec<String> {
    phone.stored_plays().await.iter().rev().map(|play| text(&play["title"]).to_owned()).collect()
}

async fn problems(app: &Fixture) -> Vec<Value> {
    let health = app.server.admin.get("/admin/v1/accounts/me/health").await.json(200);
    health["problems"].as_array().unwrap().clone()
}

async fn correct(app: &Fixture, correction: Value) {
    app.server.admin.post("/admin/v1/accounts/me/corrections", correction).await.json(201);
}
