//! Requests to the server under test, bounded in time and size.

use std::fmt::Display;
use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use reqwest::Method;
use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::conform::case::{Checked, Stop, require};
use crate::conform::samples::text;

pub const INGEST: &str = "/v1/ingest";
pub const TOKEN: &str = "x-ingest-token";
const MAX_REPLY_BYTES: u64 = 16 << 20;
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone)]
pub struct Target {
    pub http: Client,
    pub base_url: String,
    pub account: String,
    pub token: String,
    pub admin_token: Option<String>,
}

pub struct Reply {
    sent: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Target {
    /// Waits out the target's rate limit.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Checked<Reply> {
        let started = Instant::now();
        loop {
            let mut request = self.http.request(method.clone(), format!("{}{path}", self.base_url));
            for (name, value) in headers {
                request = request.header(*name, *value);
            }
            let response = request.body(body.to_owned()).send()?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let mut bytes = Vec::new();
            response.take(MAX_REPLY_BYTES).read_to_end(&mut bytes)?;
            let reply = Reply {
                sent: format!("{method} {path} {body}"),
                json: serde_json::from_slice(&bytes).unwrap_or_default(),
                text: String::from_utf8_lossy(&bytes).into_owned(),
                status,
                headers,
            };
            if status != 429 {
                return Ok(reply);
            }
            reply.has_header("retry-after")?;
            let wait =
                Duration::from_secs(reply.header("retry-after").parse().unwrap_or(5).clamp(1, 60));
            if started.elapsed() + wait > RATE_LIMIT_PATIENCE {
                return Err(anyhow!("still rate-limited after three minutes").into());
            }
            std::thread::sleep(wait);
        }
    }

    pub fn post(&self, path: &str, body: impl Display) -> Checked<Reply> {
        let headers = [(TOKEN, self.token.as_str()), ("content-type", "application/json")];
        self.send(Method::POST, path, &headers, &body.to_string())
    }

    pub fn ingest(&self, plays: &[Value]) -> Checked<Reply> {
        self.post(INGEST, json!({"plays": plays}))
    }

    pub fn get(&self, path: &str) -> Checked<Reply> {
        self.send(Method::GET, path, &[(TOKEN, &self.token)], "")
    }

    pub fn stored(&self, play: &Value) -> Checked<Reply> {
        self.get(&format!("/v1/plays/{}", text(play, "id").to_lowercase()))
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub fn admin_token(&self) -> Checked<&str> {
        self.admin_token.as_deref().ok_or(Stop::Skipped("needs SPINSLIP_ADMIN_TOKEN"))
    }

    /// A null `body` sends none.
    pub fn admin(&self, method: Method, path: &str, body: Value) -> Checked<Reply> {
        let bearer = format!("Bearer {}", self.admin_token()?);
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.send(method, &format!("/admin/v1{path}"), &headers, &body)
    }

    /// An admin request under this account.
    pub fn manage(&self, method: Method, path: &str, body: Value) -> Checked<Reply> {
        self.admin(method, &format!("/accounts/{}{path}", self.account), body)
    }

    /// A new token's id, and the target as its holder sees it.
    pub fn new_token(&self) -> Checked<(String, Self)> {
        let reply = self.manage(Method::POST, "/tokens", json!({"label": "conform"}))?.is(201)?;
        Ok((id_of(&reply.json), self.with_token(text(&reply.json, "token"))))
    }
}

/// An admin route's id, which may be a number or a string.
pub fn id_of(item: &Value) -> String {
    item["id"].as_str().map_or_else(|| item["id"].to_string(), str::to_owned)
}

impl Reply {
    pub fn shows(&self, holds: bool, expected: impl Display) -> Checked {
        require(holds, &self.sent, expected, format_args!("{} {}", self.status, self.text))
    }

    pub fn is(self, status: u16) -> Checked<Self> {
        self.shows(self.status == status, status)?;
        Ok(self)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn has_header(&self, name: &str) -> Checked {
        self.shows(self.headers.contains_key(name), format!("a {name} header"))
    }

    /// A 200 with at least these fields.
    pub fn holds(&self, fields: Value) -> Checked {
        let mut wanted = fields.as_object().into_iter().flatten();
        let agrees = wanted.all(|(name, value)| self.json[name] == *value);
        self.shows(self.status == 200 && agrees, format!("200 {fields}"))
    }

    pub fn receipt(&self, inserted: usize, duplicates: usize) -> Checked {
        let summary = format!("{inserted} new, {duplicates} dup");
        self.holds(json!({"inserted": inserted, "duplicates": duplicates, "summary": summary}))
    }

    pub fn error(&self, status: u16) -> Checked {
        self.shows(
            self.status == status && self.json["error"].is_string(),
            format!("{status} with an \"error\""),
        )?;
        if status == 401 { self.has_header("www-authenticate") } else { Ok(String::new()) }
    }
}
