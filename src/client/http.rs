//! One request and its whole reply, bounded in time and size.

use std::io::Read;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{HeaderValue, RETRY_AFTER};
use reqwest::redirect::Policy;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

const MAX_REPLY_BYTES: u64 = 64 * 1024 * 1024;
const MAX_SERVICE_REPLY_BYTES: u64 = 2 * 1024 * 1024;
const SERVICE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_DOCUMENT_BYTES: u64 = 64 * 1024;
const MAX_DOCUMENT_REDIRECTS: usize = 3;
const MAX_EXCERPT_CHARS: usize = 200;

/// A token. It has no `Debug`, to keep it out of messages.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub const MAX_BYTES: usize = 16 * 1024;

    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        ensure!(!text.is_empty(), "the token is empty");
        ensure!(
            text.len() <= Self::MAX_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic()),
            "a token is one word of at most {} ASCII characters",
            Self::MAX_BYTES
        );
        Ok(Self(text.to_owned()))
    }

    pub(super) fn header(&self) -> Result<HeaderValue> {
        sensitive(&self.0)
    }

    pub(super) fn bearer(&self) -> Result<HeaderValue> {
        self.authorization("Bearer")
    }

    pub fn authorization(&self, scheme: &str) -> Result<HeaderValue> {
        sensitive(&format!("{scheme} {}", self.0))
    }
}

fn sensitive(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text)?;
    value.set_sensitive(true);
    Ok(value)
}

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("no answer from {origin}: {reason}")]
struct NoAnswer {
    origin: String,
    reason: String,
    is_unsent: bool,
}

/// Tells whether a write that got no receipt may have been stored, or may yet be.
pub(super) fn may_have_landed(answer: &Result<Reply>) -> bool {
    match answer {
        Ok(reply) => matches!(reply.status, 200 | 500..=502 | 504..),
        Err(error) => error.downcast_ref().is_some_and(|error: &NoAnswer| !error.is_unsent),
    }
}

/// Requests to one origin, over one connection where that stays open.
pub struct Http {
    timeout: Duration,
    max_reply_bytes: u64,
    max_redirects: usize,
    client: OnceLock<Client>,
}

impl Http {
    pub fn new(timeout: Duration) -> Self {
        // A redirect would turn a POST into a GET, or hand the token to another host.
        Self {
            timeout,
            max_reply_bytes: MAX_REPLY_BYTES,
            max_redirects: 0,
            client: OnceLock::new(),
        }
    }

    /// Makes a client for the server's own calls, many of which may be under way at once.
    pub fn for_service() -> Self {
        Self { max_reply_bytes: MAX_SERVICE_REPLY_BYTES, ..Self::new(SERVICE_TIMEOUT) }
    }

    /// Makes a client for one small public file, which may redirect to another HTTPS address.
    pub(super) fn for_document(timeout: Duration) -> Self {
        let (max_reply_bytes, max_redirects) = (MAX_DOCUMENT_BYTES, MAX_DOCUMENT_REDIRECTS);
        Self { max_reply_bytes, max_redirects, ..Self::new(timeout) }
    }

    /// An error means that no whole reply came.
    pub fn send(
        &self,
        method: Method,
        url: Url,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply> {
        let origin = url.origin().ascii_serialization();
        let request = self.client(&url)?.request(method, url).timeout(self.timeout);
        exchange(complete(request), self.max_reply_bytes).map_err(|error| {
            let is_unsent = error.downcast_ref().is_some_and(reqwest::Error::is_connect);
            NoAnswer { origin, reason: error.root_cause().to_string(), is_unsent }.into()
        })
    }

    fn client(&self, url: &Url) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let max_redirects = self.max_redirects;
        let redirects = Policy::custom(move |attempt| {
            let is_allowed =
                is_named_https(attempt.url()) && attempt.previous().len() <= max_redirects;
            if is_allowed { attempt.follow() } else { attempt.stop() }
        });
        let mut builder = Client::builder()
            .redirect(if max_redirects == 0 { Policy::none() } else { redirects })
            .user_agent(concat!("spinslip/", env!("CARGO_PKG_VERSION")));
        if url.scheme() == "http" {
            // Loading the system's root certificates takes longer than a plain HTTP request.
            builder = builder.tls_certs_only([]);
        }
        if is_loopback(url) {
            builder = builder.no_proxy();
        }
        let client = builder.build()?;
        Ok(self.client.get_or_init(|| client))
    }
}

fn exchange(request: RequestBuilder, max_bytes: u64) -> Result<Reply> {
    let response = request.send()?;
    let status = response.status().as_u16();
    // ListenBrainz has its own headers, also on the last reply that its rate limit allows.
    let header = |name: &str| response.headers().get(name);
    let is_used_up = header("x-ratelimit-remaining").is_some_and(|count| count == "0");
    let reset_in = header("x-ratelimit-reset-in").filter(|_| is_used_up || status == 429);
    let retry_after = header(RETRY_AFTER.as_str()).or(reset_in);
    let retry_after = retry_after.and_then(|value| wait_asked(value.to_str().ok()?, Utc::now()));
    let mut body = Vec::new();
    response.take(max_bytes + 1).read_to_end(&mut body)?;
    ensure!(body.len() as u64 <= max_bytes, "the reply is over {} KiB", max_bytes / 1024);
    Ok(Reply { status, retry_after, body })
}

fn wait_asked(retry_after: &str, now: DateTime<Utc>) -> Option<Duration> {
    let until_date =
        || (DateTime::parse_from_rfc2822(retry_after).ok()?.to_utc() - now).to_std().ok();
    retry_after.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// An untrusted document may point only to an HTTPS domain name, which limits SSRF.
pub(super) fn is_named_https(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    url.scheme() == "https" && name.contains('.') && !name.ends_with(".localhost")
}

pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

/// Shortens untrusted text and removes control characters, so that a message can quote it.
pub fn excerpt(text: &str) -> String {
    text.chars().take(MAX_EXCERPT_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-07-27T18:04:05Z".parse().unwrap();
        let seconds = |header| wait_asked(header, now).map(|wait| wait.as_secs());
        assert_eq!(seconds("7"), Some(7));
        assert_eq!(seconds("Mon, 27 Jul 2026 18:05:05 GMT"), Some(60));
        assert_eq!(seconds("Mon, 27 Jul 2026 18:00:00 GMT"), None);
        assert_eq!(seconds("soon"), None);
    }
}
