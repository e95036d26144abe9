//! Hands requests to the two instances in turn, over a link that can break.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::conform::serve;
use crate::harness::*;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    Up,
    Cut,
    LosingReplies,
}

/// When a live instance seems to reply.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    AfterCommit,
    BeforeCommit,
}

#[derive(Clone)]
pub struct Balancer {
    pub url: String,
    shared: Arc<Shared>,
}

struct Shared {
    timing: Timing,
    state: Mutex<State>,
    batches: watch::Sender<usize>,
}

#[derive(Default)]
struct State {
    instances: [Option<Api>; 2],
    /// What each instance seems to have answered, but has not committed.
    uncommitted: [Vec<RequestBuilder>; 2],
    turn: usize,
    link: Link,
    answers: BTreeMap<String, usize>,
}

impl Balancer {
    pub async fn start(timing: Timing) -> Self {
        let (state, batches) = Default::default();
        let shared = Arc::new(Shared { timing, state, batches });
        let relay = shared.clone();
        let router = Router::new().fallback(async move |head, body| relay.answer(head, body).await);
        Self { url: serve(router).await, shared }
    }

    /// A request whose turn falls on `None` gets no answer. What the old instance had not
    /// committed dies with it.
    pub fn route(&self, index: usize, instance: Option<Api>) {
        let mut state = self.shared.state.lock().unwrap();
        state.instances[index] = instance;
        state.uncommitted[index].clear();
    }

    pub fn set_link(&self, link: Link) {
        self.shared.state.lock().unwrap().link = link;
    }

    /// Counted from now.
    pub fn arrival_of_batch(&self, number: usize) -> impl Future<Output = ()> + use<> {
        let mut batches = self.shared.batches.subscribe();
        let awaited = *batches.borrow() + number;
        async move { drop(batches.wait_for(|count| *count >= awaited).await) }
    }

    /// Commits what was answered too soon, lest that be taken for a loss.
    pub async fn settle(&self) {
        let late = std::mem::take(&mut self.shared.state.lock().unwrap().uncommitted);
        for request in late.into_iter().flatten() {
            assert_eq!(Reply::to(request).await.status, 200);
        }
    }

    /// How many batches got each answer.
    pub fn answers(&self) -> BTreeMap<String, usize> {
        self.shared.state.lock().unwrap().answers.clone()
    }
}

impl Shared {
    async fn answer(&self, head: Parts, body: Bytes) -> (StatusCode, Body) {
        let is_batch = head.method == Method::POST && !head.uri.to_string().contains("auth.");
        self.batches.send_modify(|count| *count += usize::from(is_batch));
        let hasty_receipt =
            (is_batch && self.timing == Timing::BeforeCommit).then(|| receipt(&body));

        let reply = match (self.next_instance(), hasty_receipt) {
            (None, _) => Err("no answer"),
            (Some((index, instance)), Some(receipt)) => {
                let request = request_to(&instance, head, body);
                self.state.lock().unwrap().uncommitted[index].push(request);
                Ok((200, receipt))
            }
            (Some((_, instance)), None) => self.forward(request_to(&instance, head, body)).await,
        };
        let answer = reply.as_ref().map_or_else(ToString::to_string, |(it, _)| it.to_string());
        *self.state.lock().unwrap().answers.entry(answer).or_default() += usize::from(is_batch);
        match reply {
            Ok((status, text)) => (StatusCode::from_u16(status).unwrap(), Body::from(text)),
            // A body that fails makes hyper drop the connection.
            Err(why) => {
                let failure = futures_util::stream::iter([Err::<Bytes, _>(why)]);
                (StatusCode::OK, Body::from_stream(failure))
            }
        }
    }

    fn next_instance(&self) -> Option<(usize, Api)> {
        let mut state = self.state.lock().unwrap();
        state.turn = 1 - state.turn;
        let instance = state.instances[state.turn].clone().filter(|_| state.link != Link::Cut)?;
        Some((state.turn, instance))
    }

    async fn forward(&self, request: RequestBuilder) -> Result<(u16, String), &'static str> {
        let reply = Reply::try_to(request).await.map_err(|_| "cut short")?;
        let is_up = self.state.lock().unwrap().link == Link::Up;
        is_up.then_some((reply.status, reply.text)).ok_or("reply lost")
    }
}

fn request_to(instance: &Api, head: Parts, body: Bytes) -> RequestBuilder {
    instance.request(head.method, &head.uri.to_string()).headers(head.headers).body(body)
}

/// The players go by the status alone.
fn receipt(body: &[u8]) -> String {
    let batch: Value = serde_json::from_slice(body).unwrap_or_default();
    let count = batch["plays"].as_array().map_or(0, Vec::len);
    json!({"inserted": count, "duplicates": 0, "song_stats": 0, "summary": ""}).to_string()
}
