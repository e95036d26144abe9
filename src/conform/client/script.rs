//! The server that a client is judged against: it answers each batch on cue, and remembers it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::mem::take;
use std::sync::{Condvar, Mutex};

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::conform::listener::{Answer, REDIRECT_PATH, token_of};
use crate::conform::samples::{id_of, identity, items};
use crate::mutex::lock;
use crate::wire::{Batch, Refusal};

/// Bounds the memory that a client in a loop can take.
const MAX_PLAYS_PER_SYNC: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Cue {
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

impl fmt::Display for Cue {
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
    pub cue: Cue,
}

impl Attempt {
    pub fn was_accepted(&self) -> bool {
        matches!(self.cue, Cue::Accept | Cue::Hold)
    }
}

#[derive(Default)]
pub struct Script {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    /// After the last one, every batch is accepted.
    cues: VecDeque<Cue>,
    attempts: Vec<Attempt>,
    stored_ids: HashSet<String>,
    is_holding: bool,
    /// The play that each id was first sent with.
    identities: HashMap<String, String>,
    /// The first reason why a real server would not have stored what was sent.
    misstep: Option<String>,
}

impl Script {
    pub fn cue(&self, cues: &[Cue]) {
        let mut state = lock(&self.state);
        state.cues = cues.iter().copied().collect();
        state.is_holding |= cues.contains(&Cue::Hold);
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

    pub fn take_misstep(&self) -> Option<String> {
        lock(&self.state).misstep.take()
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
        if let Some(misstep) = unacceptable(request).or_else(|| state.reused_id(plays)) {
            state.misstep.get_or_insert(misstep);
        }
        match state.cue_for(plays) {
            Cue::Status(status) => refusal(status),
            Cue::Silence => None,
            Cue::Portal => portal,
            Cue::Redirect => Some((302, String::new())),
            Cue::Accept => state.store(plays, stats),
            Cue::LoseReply => state.store(plays, stats).and(None),
            Cue::Hold => {
                let receipt = state.store(plays, stats);
                drop(self.released.wait_while(state, |state| state.is_holding));
                receipt
            }
        }
    }
}

impl State {
    /// A connection test, or stats alone, use up no cue.
    fn cue_for(&mut self, plays: &[Value]) -> Cue {
        if plays.is_empty() {
            return Cue::Accept;
        }
        let so_far: usize = self.attempts.iter().map(|attempt| attempt.plays.len()).sum();
        if so_far > MAX_PLAYS_PER_SYNC {
            return Cue::Status(503);
        }
        let cue = self.cues.pop_front().unwrap_or(Cue::Accept);
        self.attempts.push(Attempt { plays: plays.to_vec(), cue });
        cue
    }

    fn reused_id(&mut self, plays: &[Value]) -> Option<String> {
        plays.iter().find_map(|play| {
            let (id, this) = (id_of(play), identity(play));
            let first = self.identities.entry(id.clone()).or_insert_with(|| this.clone());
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
