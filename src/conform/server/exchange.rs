//! A request, and its reply with the assertions that cases make on it.

use std::fmt::{self, Display};

use hyper::http::response::Parts;
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::conform::case::{CaseResult, require};
use crate::conform::samples::{fields, items};

pub struct Request {
    pub method: Method,
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Request {
    pub fn new(method: Method, path: impl Display) -> Self {
        Self { method, path: path.to_string(), headers: Vec::new(), body: String::new() }
    }

    pub fn get(path: impl Display) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: impl Display, body: impl Display) -> Self {
        Self::new(Method::POST, path).json(body)
    }

    pub fn json(self, body: impl Display) -> Self {
        Self { body: body.to_string(), ..self }.header("content-type", "application/json")
    }

    pub fn header(mut self, name: &'static str, value: impl Display) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("x-ingest-token", token)
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", format_args!("Bearer {token}"))
    }
}

/// A report cuts a long body short, so its size comes first.
impl Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)?;
        for (name, value) in self.headers.iter().filter(|(_, value)| value != "application/json") {
            write!(formatter, " [{name}: {value}]")?;
        }
        if self.body.len() > 300 {
            let body = serde_json::from_str(&self.body).unwrap_or_default();
            let [plays, stats] = ["plays", "song_stats"].map(|list| items(&body, list).len());
            write!(formatter, " ({plays} plays, {stats} stats, {} bytes)", self.body.len())?;
        }
        write!(formatter, " {}", self.body.trim_end())
    }
}

pub struct Reply {
    sent: String,
    pub status: u16,
    headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    pub fn new(request: &Request, head: Parts, body: &[u8]) -> Self {
        Self {
            sent: request.to_string(),
            status: head.status.as_u16(),
            headers: head.headers,
            text: String::from_utf8_lossy(body).into_owned(),
            json: serde_json::from_slice(body).unwrap_or_default(),
        }
    }

    /// Says what led up to the request, where a failure would make no sense without it.
    pub fn after(self, scenario: impl Display) -> Self {
        Self { sent: format!("{scenario}; then {}", self.sent), ..self }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn expect(&self, holds: bool, expected: impl Display) -> CaseResult {
        require(holds, &self.sent, expected, format_args!("{} {}", self.status, self.text))
    }

    pub fn expect_status(&self, status: u16) -> CaseResult {
        self.expect(self.status == status, status)
    }

    /// Returns the reply if it has this status, and fails the case otherwise.
    pub fn given(self, status: u16) -> CaseResult<Self> {
        self.expect_status(status).map(|()| self)
    }

    pub fn expect_header(&self, name: &str, holds: fn(&str) -> bool, expected: &str) -> CaseResult {
        let (status, value) = (self.status, self.header(name));
        require(holds(value), &self.sent, expected, format_args!("{status} [{name}: {value}]"))
    }

    /// Expects a 200 with at least these fields. An absent field counts as null.
    pub fn expect_fields(&self, wanted: &Value) -> CaseResult {
        let agrees = fields(wanted).all(|(name, value)| self.json[name] == *value);
        self.expect(self.status == 200 && agrees, format_args!("200 {wanted}"))
    }

    pub fn expect_counts(&self, inserted: usize, duplicates: usize) -> CaseResult {
        self.expect_fields(&json!({"inserted": inserted, "duplicates": duplicates}))
    }

    /// Returns whether the table tells a phone to discard the batch.
    pub fn discards(&self) -> bool {
        (400..500).contains(&self.status) && !matches!(self.status, 401 | 429)
    }

    /// Expects a 400, and accepts any other status on which a phone does the same.
    pub fn expect_discard(&self) -> CaseResult {
        self.expect(self.discards(), 400)
    }

    /// Expects an error status, with the body and the header that the API documents for it.
    pub fn expect_error(&self, status: u16) -> CaseResult {
        let is_error = self.status == status && self.json["error"].is_string();
        self.expect(is_error, format_args!("{status} with an \"error\""))?;
        let is_set = |value: &str| !value.is_empty();
        match status {
            401 => self.expect_header("www-authenticate", is_set, "a WWW-Authenticate header"),
            429 | 503 => self.expect_header("retry-after", is_set, "a Retry-After header"),
            _ => Ok(()),
        }
    }
}
