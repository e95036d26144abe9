//! The five rows: the real client sends to the server through a proxy that causes each one.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::listener::{Answer, Listener};
use crate::conform::samples::{items, past_time, stamp, with, without};
use crate::conform::server::real_client::{RealClient, Status};
use crate::conform::server::target::{Case, Target};
use crate::mutex::lock;

pub const CASES: &[Case] = &[
    Case {
        id: "row/200",
        claim: "200: the batch leaves, the flush goes on",
        harm: "a phone never gets past its first batch, or deletes plays that were not stored",
        check: |target| row(target, ProxyFault::None),
    },
    Case {
        id: "row/401",
        claim: "401: the batch stays, the flush stops",
        harm: "a mistyped or rotated token costs the whole backlog",
        check: |target| row(target, ProxyFault::WrongToken),
    },
    Case {
        id: "row/429-5xx",
        claim: "429 or 5xx: the batch stays, the flush stops",
        harm: "plays held back by an outage are never stored",
        check: |target| row(target, ProxyFault::Busy),
    },
    Case {
        id: "row/silence",
        claim: "Nothing: the batch stays, the flush stops",
        harm: "a lost reply doubles plays, or blocks the tray",
        check: |target| row(target, ProxyFault::LostReply),
    },
    Case {
        id: "row/4xx",
        claim: "Other 4xx: the batch is discarded, the flush goes on",
        harm: "one bad play blocks all that are behind it",
        check: |target| row(target, ProxyFault::NoArtist),
    },
];

/// What the proxy does to the first batch. Only `Busy` is answered by the proxy itself.
#[derive(Clone, Copy, PartialEq)]
enum ProxyFault {
    None,
    WrongToken,
    Busy,
    LostReply,
    NoArtist,
}

/// This many plays need a second request, which shows whether the flush went on.
const QUEUED: usize = 101;

fn row(target: &Target, fault: ProxyFault) -> CaseResult {
    let proxy = Arc::new(Proxy { target: target.clone(), fault, log: Mutex::default() });
    let relay = proxy.clone();
    let listener = Listener::start((Ipv4Addr::LOCALHOST, 0).into(), move |it| relay.answer(&it))?;
    let client = RealClient::signed_in_at(&format!("http://{}", listener.address))?;
    client.queue(QUEUED)?;

    let (sent, expected) = match fault {
        ProxyFault::None => ("as they are", outcome(0, 0, true)),
        ProxyFault::WrongToken => ("with a wrong token", outcome(QUEUED, 0, false)),
        ProxyFault::Busy => ("into a 503", outcome(QUEUED, 0, false)),
        ProxyFault::LostReply => ("and the reply is lost", outcome(QUEUED, 0, false)),
        ProxyFault::NoArtist => ("one with no artist", outcome(0, 100, true)),
    };
    let sent = format!("the real client flushes {QUEUED} plays, {sent}");
    let stderr = client.flush()?;
    let Status { waiting, failed } = client.status()?;
    let seen = outcome(waiting, failed, proxy.batches()?.len() > 1);
    require(seen == expected, &sent, expected, format_args!("{seen}. {stderr}"))?;

    let stderr = client.flush()?;
    let (waiting, batches) = (client.status()?.waiting, proxy.batches()?);
    require(waiting == 0, format_args!("{sent}; then again"), "an empty spool", stderr)?;

    // A resend shows what is stored, also on a server that has only the ingest route.
    for (n, batch) in batches.iter().enumerate() {
        let stored = if n == 0 && fault == ProxyFault::NoArtist { 0 } else { batch.len() };
        target.send_plays(batch)?.after(&sent).expect_counts(batch.len() - stored, stored)?;
    }
    target.session.observe(seen);
    Ok(())
}

fn outcome(stayed: usize, discarded: usize, went_on: bool) -> String {
    let delivered = QUEUED.saturating_sub(stayed + discarded);
    let flush = if went_on { "went on" } else { "stopped" };
    format!("{delivered} delivered, {stayed} stayed, {discarded} discarded; the flush {flush}")
}

struct Proxy {
    target: Target,
    fault: ProxyFault,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    batches: Vec<Vec<Value>>,
    /// An unreachable server is recorded here, because the client cannot tell it from a fault.
    upstream_error: Option<CaseError>,
}

impl Proxy {
    fn batches(&self) -> CaseResult<Vec<Vec<Value>>> {
        let mut log = lock(&self.log);
        log.upstream_error.take().map_or_else(|| Ok(log.batches.clone()), Err)
    }

    fn answer(&self, request: &Request<Bytes>) -> Answer {
        if request.method() == "GET" {
            return Answer::reply(200, json!({"account": "conform"}));
        }
        let body = serde_json::from_slice(request.body()).unwrap_or_default();
        // The client stamps them now, which would put them on top of somebody's card.
        let backdated = json!({"seen_at": stamp(past_time(0))});
        let plays = items(&body, "plays").iter().map(|play| with(play.clone(), &backdated));
        let mut plays: Vec<_> = plays.collect();

        let mut log = lock(&self.log);
        let fault = if log.batches.is_empty() { self.fault } else { ProxyFault::None };
        log.batches.push(plays.clone());
        let reply = match fault {
            ProxyFault::Busy => return Answer::reply(503, json!({"error": "busy"})),
            ProxyFault::WrongToken => self.target.with_token("wrong").send_plays(&plays),
            ProxyFault::NoArtist => {
                if let Some(last) = plays.last_mut() {
                    *last = without(last, "artist");
                }
                self.target.send_plays(&plays)
            }
            ProxyFault::None | ProxyFault::LostReply => self.target.send_plays(&plays),
        };
        match reply {
            Ok(_) if fault == ProxyFault::LostReply => Answer::HangUp,
            Ok(reply) => Answer::reply(reply.status, reply.text),
            Err(error) => {
                log.upstream_error = Some(error);
                Answer::HangUp
            }
        }
    }
}
