//! The five rows: the real client sends to the target through a proxy that causes each one.

use std::io::Write;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use super::own_failure;
use super::target::{INGEST, Target};
use crate::conform::case::{Case, Checked, require};
use crate::conform::listener::{Answer, Listener};
use crate::conform::samples::{ARTIST, items, text};

const TABLE: &str = "docs/conformance.md#the-table";
const LOSS: &str = "a phone deletes plays that the server does not hold, or never gets past them";

pub const CASES: &[Case<Target>] = &[
    Case::must("row/200", TABLE, "200: the batch leaves, the flush goes on", LOSS, |t| {
        row(t, Fault::None)
    }),
    Case::must("row/401", TABLE, "401: the batch stays, the flush stops", LOSS, |t| {
        row(t, Fault::WrongToken)
    }),
    Case::must("row/429-5xx", TABLE, "429 or 5xx: the batch stays, the flush stops", LOSS, |t| {
        row(t, Fault::Busy)
    }),
    Case::must("row/silence", TABLE, "Nothing: the batch stays, the flush stops", LOSS, |t| {
        row(t, Fault::LostReply)
    }),
    Case::must(
        "row/4xx",
        TABLE,
        "Other 4xx: the batch is discarded, the flush goes on",
        LOSS,
        |t| row(t, Fault::BlankArtist),
    ),
];

/// What the proxy does to the first batch. Only `Busy` is answered by the proxy itself.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    WrongToken,
    Busy,
    LostReply,
    BlankArtist,
}

/// One more than a batch, so that a second request shows whether the flush went on.
const QUEUED: usize = 101;

fn row(target: &Target, fault: Fault) -> Checked {
    let batches = Arc::new(Mutex::new(Vec::new()));
    let (upstream, seen) = (target.clone(), batches.clone());
    let proxy = Listener::start((Ipv4Addr::LOCALHOST, 0).into(), move |request| {
        relay(&upstream, fault, &seen, &request)
    })?;
    let folder = tempfile::tempdir()?;
    let state = folder.path().join("state");
    // The proxy holds the real token, so none is written to disk.
    let url = format!("http://{}", proxy.address);
    succeed(&state, &["login", "--server", &url, "--token-stdin"], "stand-in")?;
    for n in 0..QUEUED {
        let title = format!("Track {n}");
        succeed(
            &state,
            &["post", "--artist", ARTIST, "--title", &title, "--at", "2001-01-01T00:00:00Z"],
            "",
        )?;
    }

    let flush = client(&state, &["flush"], "")?;
    let status: Value = serde_json::from_slice(&succeed(&state, &["status", "--json"], "")?)?;
    let requests = batches.lock().expect("the proxy does not panic").len();
    let describe = |waiting: &Value, failed: &Value, requests| {
        let flush = if requests > 1 { "went on" } else { "stopped" };
        format!("of {QUEUED} plays {waiting} stayed and {failed} were discarded; the flush {flush}")
    };
    let expected = match fault {
        Fault::None => describe(&json!(0), &json!(0), 2),
        Fault::BlankArtist => describe(&json!(0), &json!(100), 2),
        _ => describe(&json!(QUEUED), &json!(0), 1),
    };
    let seen = describe(&status["waiting"], &status["failed"], requests);
    let said = String::from_utf8_lossy(&[flush.stdout, flush.stderr].concat()).into_owned();
    require(seen == expected, "a flush by the real client", expected, format!("{seen}: {said}"))?;

    let resend = client(&state, &["flush"], "")?;
    require(
        resend.status.success(),
        "a second, undisturbed flush",
        "an empty spool",
        String::from_utf8_lossy(&resend.stderr),
    )?;
    let batches = batches.lock().expect("the proxy does not panic").clone();
    for (n, batch) in batches.iter().enumerate() {
        let status = if n == 0 && fault == Fault::BlankArtist { 404 } else { 200 };
        for play in batch.first().into_iter().chain(batch.last()) {
            target.stored(play)?.is(status)?;
        }
    }
    Ok(seen)
}

fn relay(
    target: &Target,
    fault: Fault,
    batches: &Mutex<Vec<Vec<Value>>>,
    request: &Request<Bytes>,
) -> Answer {
    let mut plays =
        items(&serde_json::from_slice(request.body()).unwrap_or_default(), "plays").to_vec();
    if plays.first().is_none_or(|play| text(play, "id").is_empty()) {
        let path = request.uri().path();
        let reply = if request.method() == "GET" { target.get(path) } else { target.ingest(&[]) };
        return reply.ok().map(|reply| (reply.status, reply.text));
    }
    let mut batches = batches.lock().ok()?;
    let fault = if batches.is_empty() { fault } else { Fault::None };
    batches.push(plays.clone());
    let reply = match fault {
        Fault::Busy => return Some((503, json!({"error": "busy"}).to_string())),
        Fault::WrongToken => target.with_token("wrong").ingest(&plays),
        Fault::BlankArtist => {
            plays.last_mut()?["artist"] = json!("");
            target.ingest(&plays)
        }
        Fault::None | Fault::LostReply => target.post(INGEST, json!({"plays": plays})),
    };
    reply.ok().filter(|_| fault != Fault::LostReply).map(|reply| (reply.status, reply.text))
}

fn succeed(state: &Path, arguments: &[&str], input: &str) -> Checked<Vec<u8>> {
    let output = client(state, arguments, input)?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(own_failure(arguments[0], &output.stderr))
    }
}

/// This binary, out of reach of the user's own spools and settings.
fn client(state: &Path, arguments: &[&str], input: &str) -> Checked<Output> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).env_clear().env("SPINSLIP_STATE_DIR", state);
    // The timeout leaves the proxy time to wait out a rate limit.
    command.env("SPINSLIP_NO_DRAIN", "1").env("SPINSLIP_HTTP_TIMEOUT", "240");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().expect("piped").write_all(input.as_bytes())?;
    Ok(child.wait_with_output()?)
}
