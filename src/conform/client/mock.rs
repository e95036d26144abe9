//! The server that a client is judged against: it answers each batch on cue, and remembers it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::mem::take;
use std::sync::{Condvar, Mutex};

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::conform::listener::{Answer, REDIRECT_PATH, token_of};
use crate::conform::samples::{fingerprint, id_of, items};
use crate::mutex::lock;
use crate::wire::{Batch, Refusal};

/// Bounds the memory that a client in a loop can take.
const MAX_PLAYS_PER_SYNC: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Behavior {
    Accept,
    /// Accept, but answer only once released.
    Hold,
    Status(u16),
    Silence,
    /// Store the batch, and then say nothing.
    LoseReply,
    Portal,
    Redirect,
}

impl fmt::Display for Behavior {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accept | Self::Hold => formatter.write_str("200"),
            Self::Status(status) => status.fmt(formatter),
            Self::Silence | Self::LoseReply => formatter.write_str("no reply"),
            Self::Portal => formatter.write_str("200 with a web page"),
            Self::Redirect => formatter.write_str("302 to a web page"),
        }
    }
}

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
    /// After the last one, every batch is accepted.
    behaviors: VecDeque<Behavior>,
    attempts: Vec<Attempt>,
    stored_ids: HashSet<String>,
    is_holding: bool,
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

    pub fn take_attempts(&self) -> Vec<Attempt> {
        take(&mut lock(&self.state).attempts)
    }

    pub fn take_violation(&self) -> Option<String> {
        lock(&self.state).violation.take()
    }

    pub fn answer(&self, token: &str, request: &Request<Bytes>) -> Answer {
        let portal = Some((200, "<h1>Welcome to the hotel's Wi-Fi</h1>".to_owned()));
        if request.uri().path() == REDIRECT_PATH {
            return portal;
        }
        if token_of(request) != token {
            return refusal(401);
        }
        if request.method() == "GET" {
            return Some((200, json!({"account": "conform"}).to_string()));
        }
        let body = serde_json::from_slice(request.body()).unwrap_or_default();
        let (plays, stats) = (items(&body, "plays"), items(&body, "song_stats"));

        let mut state = lock(&self.state);
        if let Some(violation) = unacceptable(request).or_else(|| state.reused_id(plays)) {
            state.violation.get_or_insert(violation);
        }
        match state.next_behavior(plays) {
            Behavior::Status(status) => refusal(status),
            Behavior::Silence => None,
            Behavior::Portal => portal,
            Behavior::Redirect => Some((302, String::new())),
            Behavior::Accept => state.store(plays, stats),
            Behavior::LoseReply => state.store(plays, stats).and(None),
            Behavior::Hold => {
                let receipt = state.store(plays, stats);
                drop(self.released.wait_while(state, |state| state.is_holding));
                receipt
            }
        }
    }
}

impl State {
    /// A connection test, or stats alone, use up no behavior.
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
        Some((200, receipt.to_string()))
    }
}

fn unacceptable(request: &Request<Bytes>) -> Option<String> {
    let (method, path) = (request.method(), request.uri().path());
    let route = path.strip_prefix("/functions").unwrap_or(path);
    if method != "POST" || !matches!(route, "/v1/ingest" | "/v1/ingest/") {
        return Some(format!("{method} {path}, not POST /v1/ingest"));
    }
    match Batch::parse(request.body()) {
        // The size has cases of its own.
        Ok(_) | Err(Refusal::TooMany { .. }) => None,
        Err(refusal) => Some(format!("a batch that gets 400: {refusal}")),
    }
}

fn refusal(status: u16) -> Answer {
    Some((status, json!({"error": "refused by spinslip conform"}).to_string()))
}
