//! The mock server that a client is judged against. It answers from a script, and records batches.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::take;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::behavior::Behavior;
use crate::conform::listener::Answer;
use crate::conform::poll::wait;
use crate::conform::samples::{fingerprint, id_of, items};
use crate::model::Batch;
use crate::mutex::lock;
use crate::wire::Refusal;

/// Bounds the memory that a client in a loop can take.
const MAX_PLAYS_PER_SYNC: usize = 20_000;

const PORTAL_PATH: &str = "/welcome";
const REFUSAL: &str = r#"{"error":"refused by spinslip conform"}"#;

/// One batch that the client sent, and how it was answered.
#[derive(Clone)]
pub struct Attempt {
    pub plays: Vec<Value>,
    pub behavior: Behavior,
}

impl Attempt {
    pub fn was_accepted(&self) -> bool {
        matches!(self.behavior, Behavior::Accept | Behavior::Hold)
    }
}

#[derive(Default)]
pub struct MockServer {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    /// These answer the next batches. Once they are used up, every batch is accepted.
    behaviors: VecDeque<Behavior>,
    attempts: Vec<Attempt>,
    stored_ids: HashSet<String>,
    is_holding: bool,
    /// This is cancelled when the client closes the latest stalled connection.
    hang_up: CancellationToken,
    /// The play that each id was first sent with.
    fingerprints: HashMap<String, String>,
    /// The first reason why a real server would not have stored what was sent.
    violation: Option<String>,
}

impl MockServer {
    pub fn script(&self, behaviors: &[Behavior]) {
        let mut state = lock(&self.state);
        state.behaviors = behaviors.iter().copied().collect();
        state.is_holding |= behaviors.contains(&Behavior::Hold);
    }

    pub fn release(&self) {
        lock(&self.state).is_holding = false;
        self.released.notify_all();
    }

    pub fn attempt_count(&self) -> usize {
        lock(&self.state).attempts.len()
    }

    /// Returns whether the client, and not the tester, ended the latest stall.
    pub fn client_hung_up(&self) -> bool {
        let hang_up = lock(&self.state).hang_up.clone();
        wait(Duration::from_secs(2), || hang_up.is_cancelled())
    }

    pub fn take_attempts(&self) -> Vec<Attempt> {
        take(&mut lock(&self.state).attempts)
    }

    pub fn take_violation(&self) -> Option<String> {
        lock(&self.state).violation.take()
    }

    pub fn answer(&self, token: &str, request: &Request<Bytes>) -> Answer {
        let portal = Answer::reply(200, "<h1>Welcome to the hotel's Wi-Fi</h1>");
        if request.uri().path() == PORTAL_PATH {
            return portal;
        }
        if token_of(request) != token {
            return Answer::reply(401, REFUSAL);
        }
        if request.method() == "GET" {
            return Answer::reply(200, json!({"account": "conform"}));
        }
        let body = serde_json::from_slice(request.body()).unwrap_or_default();
        let (plays, stats) = (items(&body, "plays"), items(&body, "song_stats"));

        let mut state = lock(&self.state);
        if let Some(violation) = unacceptable(request).or_else(|| state.reused_id(plays)) {
            state.violation.get_or_insert(violation);
        }
        match state.next_behavior(plays) {
            Behavior::Status(status) => Answer::reply(status, REFUSAL),
            Behavior::NoRetryAfter(status) => {
                Answer::Reply { status, header: None, body: REFUSAL.to_owned() }
            }
            Behavior::Silence | Behavior::Refuse => Answer::HangUp,
            Behavior::Timeout | Behavior::Kill => {
                state.hang_up = CancellationToken::new();
                Answer::Stall(state.hang_up.clone().drop_guard())
            }
            Behavior::Portal => portal,
            Behavior::Redirect => {
                let header = Some(("location", PORTAL_PATH));
                Answer::Reply { status: 302, header, body: String::new() }
            }
            Behavior::Accept => state.store(plays, stats),
            Behavior::LoseReply => {
                state.store(plays, stats);
                Answer::HangUp
            }
            Behavior::Hold => {
                let receipt = state.store(plays, stats);
                drop(self.released.wait_while(state, |state| state.is_holding));
                receipt
            }
        }
    }
}

impl State {
    /// A request without plays, such as a connection test, does not advance the script.
    fn next_behavior(&mut self, plays: &[Value]) -> Behavior {
        if plays.is_empty() {
            return Behavior::Accept;
        }
        let so_far: usize = self.attempts.iter().map(|attempt| attempt.plays.len()).sum();
        if so_far > MAX_PLAYS_PER_SYNC {
            return Behavior::Status(503);
        }
        let behavior = self.behaviors.pop_front().unwrap_or(Behavior::Accept);
        self.attempts.push(Attempt { plays: plays.to_vec(), behavior });
        behavior
    }

    fn reused_id(&mut self, plays: &[Value]) -> Option<String> {
        plays.iter().find_map(|play| {
            let (id, this) = (id_of(play), fingerprint(play));
            let first = self.fingerprints.entry(id.clone()).or_insert_with(|| this.clone());
            (*first != this).then(|| format!("one id, {id}, for {first} and for {this}"))
        })
    }

    fn store(&mut self, plays: &[Value], stats: &[Value]) -> Answer {
        let inserted = plays.iter().filter(|play| self.stored_ids.insert(id_of(play))).count();
        let duplicates = plays.len() - inserted;
        let receipt = json!({
            "inserted": inserted,
            "duplicates": duplicates,
            "song_stats": stats.len(),
            "summary": format!("{inserted} new, {duplicates} dup"),
        });
        Answer::reply(200, receipt)
    }
}

fn unacceptable(request: &Request<Bytes>) -> Option<String> {
    let (method, path) = (request.method(), request.uri().path());
    let route = path.strip_prefix("/functions").unwrap_or(path);
    if method != "POST" || !matches!(route, "/v1/ingest" | "/v1/ingest/") {
        return Some(format!("{method} {path}, not POST /v1/ingest"));
    }
    match Batch::parse(request.body()) {
        // The batch size is judged by `tray/batches`.
        Ok(_) | Err(Refusal::TooMany { .. }) => None,
        Err(refusal) => Some(format!("a batch that gets 400: {refusal}")),
    }
}

fn token_of(request: &Request<Bytes>) -> &str {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    header("x-ingest-token")
        .or_else(|| header("authorization")?.strip_prefix("Bearer "))
        .unwrap_or_default()
}
