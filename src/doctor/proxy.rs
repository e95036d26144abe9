//! Whether what stands before the server can make a phone delete its plays.
//!
//! Each probe is an empty batch with a made-up token. spinslip answers all of those with a status
//! on which a phone keeps its batch, so any other status is the proxy's.

use std::time::Duration;

use anyhow::Result;
use reqwest::header::{CONTENT_TYPE, HOST, LOCATION, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use url::Url;

use super::{Findings, Status};
use crate::client::excerpt;
use crate::server::{INGEST_PATH, UNKNOWN_TOKEN};
use crate::wire::MAX_BODY_BYTES;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;
const EMPTY_BATCH: &str = r#"{"plays":[]}"#;
const MADE_UP_TOKEN: &str = "spinslip_000000000000000000000000000";

const USE_OUR_FILE: &str = "Start from spinslip's packaging/nginx.conf or packaging/Caddyfile.";

struct Probe {
    /// It follows "A batch".
    how: &'static str,
    request: RequestBuilder,
    /// It is a warning if it takes a mistake that few make, or that not every proxy can be set to forgive.
    if_lost: Status,
    advice: &'static str,
}

pub(super) async fn check(public_url: Option<&str>) -> Findings {
    let mut findings = Findings::of("proxy");
    let Some(base) = public_url else {
        let advice = "If players reach the server by a name or through a proxy, pass --public-url.";
        findings.add(Status::NotChecked, "No public URL was given.", advice);
        return findings;
    };
    if let Err(error) = probe(base, &mut findings).await {
        findings.add(
            Status::Problem,
            format!("Nothing answers at {base}: {}.", error.root_cause()),
            "Check the name, its certificate, and that the proxy and the server are running.",
        );
    }
    findings.or_ok(format!("{base} reaches spinslip, and no answer from it would lose a batch."))
}

async fn probe(base: &str, findings: &mut Findings) -> Result<()> {
    let ingest = Url::parse(&format!("{base}{INGEST_PATH}"))?;
    let client = client_for(&ingest)?;
    let batch = |url: &str| {
        let request = client.post(url).header(CONTENT_TYPE, "application/json");
        request.header("x-ingest-token", MADE_UP_TOKEN).body(EMPTY_BATCH)
    };
    if !reaches_spinslip(batch(ingest.as_str()).send().await?, findings).await {
        return Ok(());
    }
    for Probe { how, request, if_lost, advice } in probes(base, &ingest, batch) {
        // With no answer, a phone keeps its batch.
        if let Ok(reply) = request.send().await
            && is_discarding(&reply)
        {
            let status = reply.status().as_u16();
            let message = format!("A batch {how} gets a {status}, on which a phone deletes it.");
            findings.add(if_lost, message, advice);
        }
    }
    Ok(())
}

/// A phone follows redirects. Those to another host are reported and not followed.
fn client_for(url: &Url) -> reqwest::Result<Client> {
    let host = url.host_str().map(str::to_owned);
    let redirects = Policy::custom(move |attempt| {
        let is_near = attempt.url().host_str() == host.as_deref();
        if is_near && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    Client::builder().redirect(redirects).timeout(TIMEOUT).no_proxy().build()
}

async fn reaches_spinslip(reply: Response, findings: &mut Findings) -> bool {
    let (status, is_discarding) = (reply.status().as_u16(), is_discarding(&reply));
    let header = |name| reply.headers().get(name)?.to_str().ok().map(excerpt);
    let is_ours = header(WWW_AUTHENTICATE).is_some_and(|realm| realm.contains("spinslip"));
    let (message, advice) = if is_discarding {
        (
            format!(
                "Every batch gets a {status} that is not spinslip's, on which a phone deletes it."
            ),
            format!(
                "Mend this now: send every path to the server, with no sign-in before it. {USE_OUR_FILE}"
            ),
        )
    } else if let Some(elsewhere) = header(LOCATION) {
        (
            format!(
                "Batches are redirected to {elsewhere}, and a phone may delete them on its answer."
            ),
            "Give players the final address, and put no sign-in before the server.".to_owned(),
        )
    } else if !is_ours {
        (
            format!("A batch gets a {status} and is not stored. Phones keep theirs meanwhile."),
            "Check that the server and its database are running, and that the proxy has the server's address.".to_owned(),
        )
    } else if reply.text().await.is_ok_and(|body| body.contains(UNKNOWN_TOKEN)) {
        return true;
    } else {
        (
            "Batches reach spinslip changed, and are not stored. Phones keep theirs meanwhile.".to_owned(),
            "Give the https:// address if there is one. The proxy must pass on the X-Ingest-Token header, and strip any sub-path.".to_owned(),
        )
    };
    findings.add(Status::Problem, message, advice);
    false
}

fn probes(base: &str, ingest: &Url, batch: impl Fn(&str) -> RequestBuilder) -> Vec<Probe> {
    let padding = " ".repeat(MAX_BODY_BYTES - EMPTY_BATCH.len());
    let mut probes = vec![
        Probe {
            how: "of 4 MB",
            request: batch(ingest.as_str()).body(padding + EMPTY_BATCH),
            if_lost: Status::Problem,
            advice: "Remove the proxy's limit on a body. In nginx that is `client_max_body_size 0;`.",
        },
        Probe {
            how: "to a mistyped path",
            request: batch(&format!("{base}/ingest")),
            if_lost: Status::Problem,
            advice: "Send every path to the server, which answers so that the phone keeps it.",
        },
        Probe {
            how: "for another host name",
            request: batch(ingest.as_str()).header(HOST, "mistyped.invalid"),
            if_lost: Status::Warning,
            advice: "Have the proxy answer unknown hosts with 503, or make sure that each player has the right name.",
        },
        Probe {
            how: "with a stray % in its URL",
            request: batch(&format!("{ingest}%")),
            if_lost: Status::Warning,
            advice: "Check the URL in each player. nginx can answer this with 503, as packaging/nginx.conf does; Caddy cannot.",
        },
    ];
    if let ("https", Some(host), Some(port)) =
        (ingest.scheme(), ingest.host(), ingest.port_or_known_default())
    {
        probes.push(Probe {
            how: "by http:// to the HTTPS port",
            request: batch(&format!("http://{host}:{port}{}", ingest.path())),
            if_lost: Status::Warning,
            advice: USE_OUR_FILE,
        });
    }
    probes
}

/// A client that takes any 2xx for a 200 is common enough to count.
fn is_discarding(reply: &Response) -> bool {
    let status = reply.status();
    status.is_success() || (status.is_client_error() && !matches!(status.as_u16(), 401 | 429))
}
