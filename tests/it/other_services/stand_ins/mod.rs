//! Stand-ins for the services, built from their documentation, and the mishaps on the way to them.

mod apple_music;
mod lastfm;
mod listenbrainz;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Response, Uri};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub use self::apple_music::AppleMusic;
pub use self::lastfm::Lastfm;
pub use self::listenbrainz::Listenbrainz;
use crate::harness::until;

pub trait Service: Default + Send + 'static {
    fn answer(&mut self, call: &Call) -> (u16, Value);
}

#[derive(Clone)]
pub struct Call {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Clone)]
pub enum Mishap {
    /// In place of the service's own answer.
    Answer(u16, Value),
    Redirect(String),
    /// The service acts, and a proxy then answers 502.
    LoseReply,
    /// The service acts, and no reply ever comes.
    Hang,
}

pub struct StandIn<S> {
    pub url: String,
    shared: Arc<Mutex<Shared<S>>>,
}

#[derive(Default)]
struct Shared<S> {
    service: S,
    calls: Vec<Call>,
    mishap: Option<Mishap>,
}

/// It takes any message, as ntfy does.
#[derive(Default)]
pub struct Ntfy;

impl Service for Ntfy {
    fn answer(&mut self, _: &Call) -> (u16, Value) {
        (200, json!({"event": "message"}))
    }
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn query(&self) -> BTreeMap<String, String> {
        serde_urlencoded::from_str(self.uri.query().unwrap_or_default()).unwrap()
    }
}

impl<S: Service> StandIn<S> {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let stand_in = Self { url, shared: Arc::default() };
        let shared = stand_in.shared.clone();
        let answer = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let call = Call { uri, headers, body: String::from_utf8(body.into()).unwrap() };
            let response = shared.lock().unwrap().answer(call);
            match response {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        stand_in
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut S) -> T) -> T {
        work(&mut self.shared.lock().unwrap().service)
    }

    /// It meets every call from now on, until `recover`.
    pub fn suffer(&self, mishap: Mishap) {
        self.shared.lock().unwrap().mishap = Some(mishap);
    }

    pub fn go_down(&self) {
        self.suffer(Mishap::Answer(503, json!({"error": "Back soon"})));
    }

    pub fn recover(&self) {
        self.shared.lock().unwrap().mishap = None;
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.lock().unwrap().calls.clone()
    }

    pub async fn until_more_calls(&self, more: usize) {
        let enough = self.calls().len() + more;
        until("the calls arrive", async || self.calls().len() >= enough).await;
    }
}

impl<S: Service> Shared<S> {
    fn answer(&mut self, call: Call) -> Option<Response<String>> {
        self.calls.push(call.clone());
        let reply = |(status, body): (u16, Value)| {
            Response::builder().status(status).body(body.to_string())
        };
        let response = match self.mishap.clone() {
            None => reply(self.service.answer(&call)),
            Some(Mishap::Answer(status, body)) => reply((status, body)),
            Some(Mishap::Redirect(url)) => {
                Response::builder().status(307).header("location", url).body(String::new())
            }
            Some(Mishap::LoseReply) => reply((502, json!(self.service.answer(&call).0))),
            Some(Mishap::Hang) => {
                self.service.answer(&call);
                return None;
            }
        };
        Some(response.unwrap())
    }
}
