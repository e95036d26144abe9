//! Stands between client and PDS, notes each call, and spoils those that a script names.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use anyhow::{Context, bail};
use chrono::{DateTime, Utc};
use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::http::{Site, bearer_of, method_of};
use super::{Api, Reply, until};

#[derive(Clone, Copy)]
pub enum Mishap {
    /// A status and an error's name, in place of the PDS's answer.
    Error(u16, &'static str),
    /// A 200 from something that is no PDS.
    Portal,
    /// The connection is closed before the PDS hears anything.
    Close,
    /// The PDS acts, and then the connection is closed.
    LoseReply,
    /// Nothing, until `release` passes the call on.
    Hold,
}

#[derive(Clone)]
pub struct Call {
    pub at: DateTime<Utc>,
    pub token: Option<String>,
    pub body: Value,
    method: String,
}

#[derive(Clone, Default)]
pub struct Relay(Arc<Shared>);

#[derive(Default)]
struct Shared {
    pds: Mutex<Option<Api>>,
    scripts: Mutex<HashMap<String, VecDeque<Mishap>>>,
    calls: Mutex<Vec<Call>>,
    errors: Mutex<Vec<String>>,
    released: Notify,
}

impl Relay {
    pub fn point_at(&self, pds: Option<Api>) {
        *self.0.pds.lock().unwrap() = pds;
    }

    /// Replaces a method's script. When that runs out, its calls are passed on.
    pub fn script(&self, method: &str, mishaps: impl IntoIterator<Item = Mishap>) {
        self.0.scripts.lock().unwrap().insert(method.into(), mishaps.into_iter().collect());
    }

    pub fn release(&self) {
        self.0.released.notify_one();
    }

    pub fn calls(&self, method: &str) -> Vec<Call> {
        self.0.calls.lock().unwrap().iter().filter(|call| call.method == method).cloned().collect()
    }

    pub async fn until_calls(&self, method: &str, count: usize) {
        until("the calls arrive", async || self.calls(method).len() >= count).await;
    }

    /// What the PDS itself has refused, such as "getRecord 400 RecordNotFound".
    pub fn errors(&self) -> Vec<String> {
        self.0.errors.lock().unwrap().clone()
    }

    async fn pass_on(&self, request: Request<Bytes>) -> anyhow::Result<Reply> {
        let pds = self.0.pds.lock().unwrap().clone().context("the PDS is stopped")?;
        let method = method_of(&request).to_owned();
        let (head, body) = request.into_parts();
        let request = pds.request(head.method, &head.uri.to_string());
        let reply = Reply::try_to(request.headers(head.headers).body(body)).await?;
        if reply.status != 200 {
            let body: Value = serde_json::from_str(&reply.text)?;
            let name = body["error"].as_str().unwrap_or_default();
            self.0.errors.lock().unwrap().push(format!("{method} {} {name}", reply.status));
        }
        Ok(reply)
    }
}

impl Site for Relay {
    async fn answer(self, request: Request<Bytes>) -> anyhow::Result<Response<String>> {
        let method = method_of(&request);
        self.0.calls.lock().unwrap().push(Call {
            at: Utc::now(),
            token: bearer_of(&request).map(Into::into),
            body: serde_json::from_slice(request.body()).unwrap_or_default(),
            method: method.into(),
        });
        let mishap = self.0.scripts.lock().unwrap().get_mut(method).and_then(VecDeque::pop_front);
        let (status, text) = match mishap {
            Some(Mishap::Error(status, name)) => (status, json!({"error": name}).to_string()),
            Some(Mishap::Portal) => (200, "<h1>Welcome aboard</h1>".to_owned()),
            Some(Mishap::Close) => bail!("closed"),
            Some(Mishap::LoseReply) => bail!("lost {}", self.pass_on(request).await?.status),
            Some(Mishap::Hold) | None => {
                if mishap.is_some() {
                    self.0.released.notified().await;
                }
                let reply = self.pass_on(request).await?;
                (reply.status, reply.text)
            }
        };
        Ok(Response::builder().status(status).body(text)?)
    }
}
