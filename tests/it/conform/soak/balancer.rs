//! Hands requests to the two instances in turn, over a link that can break.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use crate::conform::serve;
use crate::harness::*;

/// How long an instance that replies too soon takes to commit.
const COMMIT_LAG: Duration = Duration::from_millis(500);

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
    late_commits: TaskTracker,
}

#[derive(Default)]
struct State {
    instances: [Option<Api>; 2],
    turn: usize,
    link: Link,
    answers: BTreeMap<String, usize>,
}

impl Balancer {
    pub async fn start(timing: Timing) -> Self {
        let (state, batches, late_commits) = Default::default();
        let shared = Arc::new(Shared { timing, state, batches, late_commits });
        let relay = shared.clone();
        let router = Router::new().fallback(async move |head, body| relay.answer(head, body).await);
        Self { url: serve(router).await, shared }
    }

    /// A request whose turn falls on `None` gets no answer.
    pub fn route(&self, index: usize, instance: Option<Api>) {
        self.shared.state.lock().unwrap().instances[index] = instance;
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

    /// Waits for what was answered but is not yet committed, lest that be taken for a loss.
    pub async fn settle(&self) {
        until("the late commits are done", async || self.shared.late_commits.is_empty()).await;
    }

    /// How many batches got each answer.
    pub fn answers(&self) -> BTreeMap<String, usize> {
        self.shared.state.lock().unwrap().answers.clone()
    }
}

impl Shared {
    async fn answer(self: Arc<Self>, head: Parts, body: Bytes) -> (StatusCode, Body) {
        let is_batch = head.method == Method::POST && !head.uri.to_string().contains("auth.");
        self.batches.send_modify(|count| *count += usize::from(is_batch));
        let hasty_receipt =
            (is_batch && self.timing == Timing::BeforeCommit).then(|| receipt(&body));

        let reply = match (self.next_instance(), hasty_receipt) {
            (None, _) => Err("no answer"),
            (Some(instance), Some(receipt)) => {
                let request = request_to(&instance, head, body);
                self.late_commits.spawn(self.clone().commit_late(instance, request));
                Ok((200, receipt))
            }
            (Some(instance), None) => self.forward(request_to(&instance, head, body)).await,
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

    fn next_instance(&self) -> Option<Api> {
        let mut state = self.state.lock().unwrap();
        state.turn = 1 - state.turn;
        state.instances[state.turn].clone().filter(|_| state.link != Link::Cut)
    }

    async fn forward(&self, request: RequestBuilder) -> Result<(u16, String), &'static str> {
        let reply = Reply::try_to(request).await.map_err(|_| "cut short")?;
        let is_up = self.state.lock().unwrap().link == Link::Up;
        is_up.then_some((reply.status, reply.text)).ok_or("reply lost")
    }

    /// The batch dies with the instance that answered it.
    async fn commit_late(self: Arc<Self>, instance: Api, request: RequestBuilder) {
        tokio::time::sleep(COMMIT_LAG).await;
        let alive = self.state.lock().unwrap().instances.clone();
        if alive.iter().flatten().any(|other| other.base_url == instance.base_url) {
            let _ = Reply::try_to(request).await;
        }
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
