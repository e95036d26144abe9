//! One call to a PDS, and how it can fail.

use std::fmt;
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use reqwest::header::AUTHORIZATION;
use serde_json::Value;

use crate::client::ServerUrl;
use crate::client::http::{Http, Reply, Secret, excerpt, may_have_landed};
use crate::client::verdict::{Cause, SendError};

/// A PDS may report these credential errors with a 400 or a 403, not only with a 401.
const CREDENTIAL_ERRORS: [&str; 5] =
    ["ExpiredToken", "InvalidToken", "AccountTakedown", "AccountDeactivated", "AccountNotFound"];

/// The body of a 200, which is null unless it is JSON.
pub type Answer = Result<Value, Failure>;

#[derive(Debug, Default, thiserror::Error)]
#[error("{description}")]
pub struct Failure {
    /// The status is `None` if no whole reply came.
    pub status: Option<u16>,
    /// The PDS's name for the error; empty if it gave none.
    pub name: String,
    pub retry_after: Option<Duration>,
    pub may_have_landed: bool,
    description: String,
}

impl Failure {
    pub fn unclear(description: impl fmt::Display) -> Self {
        Self { description: description.to_string(), ..Self::default() }
    }

    pub fn to_send_error(&self) -> SendError {
        let is_credential = self.status == Some(401) || CREDENTIAL_ERRORS.contains(&&*self.name);
        let outage = Cause::Outage { retry_after: self.retry_after };
        let cause = if is_credential { Cause::Credential } else { outage };
        SendError { may_have_landed: self.may_have_landed, ..SendError::new(cause, self) }
    }
}

pub struct Xrpc<'a> {
    pub http: &'a Http,
    pub url: &'a ServerUrl,
}

impl Xrpc<'_> {
    /// Records are public, so reading takes no token.
    pub fn query(&self, method: &str, parameters: &[(&str, &str)]) -> Answer {
        self.call(Method::GET, method, |request| request.query(parameters))
    }

    pub fn procedure(&self, method: &str, token: Option<&Secret>, body: Option<&Value>) -> Answer {
        let bearer = token.map(Secret::bearer).transpose().map_err(Failure::unclear)?;
        self.call(Method::POST, method, |mut request| {
            if let Some(bearer) = bearer {
                request = request.header(AUTHORIZATION, bearer);
            }
            if let Some(body) = body { request.json(body) } else { request }
        })
    }

    fn call(
        &self,
        verb: Method,
        method: &str,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Answer {
        let url = self.url.join(&format!("/xrpc/com.atproto.{method}"));
        let reply = url.and_then(|url| self.http.send(verb, url, complete));
        let may_have_landed = may_have_landed(&reply);
        let answer = reply.map_err(Failure::unclear).and_then(|reply| answer(&reply));
        answer.map_err(|failure| Failure { may_have_landed, ..failure })
    }
}

pub fn answer(reply: &Reply) -> Answer {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if reply.status == 200 {
        return Ok(body);
    }
    let [name, message] = ["error", "message"].map(|field| body[field].as_str().map(excerpt));
    let mut parts = vec![format!("HTTP {}", reply.status)];
    parts.extend(name.clone().into_iter().chain(message));
    Err(Failure {
        status: Some(reply.status),
        name: name.unwrap_or_default(),
        retry_after: reply.retry_after,
        description: parts.join(": "),
        ..Failure::default()
    })
}
