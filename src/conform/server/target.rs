//! The server under test, as the holder of one account's token sees it.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::anyhow;
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::exchange::{Reply, Request};
use super::session::Session;
use super::settings::Access;
use crate::conform::case::{self, CaseError, CaseResult};
use crate::conform::samples::{id_of, items, text};

pub const CONNECTION_TEST: &str = r#"{"plays":[]}"#;
const NEEDS_ADMIN: CaseError = CaseError::Skipped("needs SPINSLIP_ADMIN_TOKEN");
const MAX_PAGES: usize = 1000;

pub type Case = case::Case<Target>;

#[derive(Clone)]
pub struct Target {
    pub session: Arc<Session>,
    pub token: String,
    /// The throwaway account's name, or `None` if the account is somebody's own.
    throwaway: Option<String>,
}

impl Target {
    /// Fails unless the server is there and knows the token.
    pub fn in_account_of(session: &Arc<Session>, token: &str) -> CaseResult<Self> {
        let target = Self { session: session.clone(), token: token.to_owned(), throwaway: None };
        let reply = session.send(&target.ingest_request(CONNECTION_TEST))?;
        // These statuses all show that the token works, and `ingest/empty` reports a wrong one.
        reply.expect(matches!(reply.status, 200..300 | 400 | 422), 200)?;
        Ok(target)
    }

    /// Does `work` in a new account, and deletes the account whatever the result.
    pub fn in_throwaway<T>(session: &Arc<Session>, work: impl FnOnce(&Self) -> T) -> CaseResult<T> {
        let name = format!("conform-{}", &Uuid::new_v4().simple().to_string()[..12]);
        let throwaway = Some(name.clone());
        let owner = Self { session: session.clone(), token: String::new(), throwaway };
        owner.create_account(&name)?.expect_status(201)?;
        let outcome = owner.new_token().map(|(_, target)| work(&target));
        owner.discard_account(&name);
        outcome
    }

    /// The throwaway account's name. In any other account the case is skipped.
    pub fn throwaway(&self) -> CaseResult<&str> {
        self.throwaway.as_deref().ok_or(NEEDS_ADMIN)
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    /// A well-formed wrong token catches a server that checks only the token's format.
    pub fn wrong_token(&self) -> Self {
        let mut token = self.token.clone();
        let replacement = if token.pop() == Some('0') { '1' } else { '0' };
        token.push(replacement);
        self.session.hide(&token);
        self.with_token(&token)
    }

    /// A 5xx counts against the server only if it is otherwise up, and silence only if it then
    /// happens again.
    pub fn send(&self, request: Request) -> CaseResult<Reply> {
        match self.session.send(&request) {
            Ok(reply) if reply.status >= 500 => self.expect_up().map(|()| reply),
            Err(CaseError::CouldNotTest(why)) => {
                self.expect_up()?;
                Err(match self.session.send_once(&request) {
                    Ok(_) => CaseError::CouldNotTest(why),
                    Err(_) => {
                        CaseError::failed(request, "a reply", format_args!("none, twice: {why}"))
                    }
                })
            }
            outcome => outcome,
        }
    }

    pub fn expect_up(&self) -> CaseResult {
        match self.session.send(&self.ingest_request(CONNECTION_TEST))?.status {
            ..500 => Ok(()),
            status => Err(anyhow!("the server is down: an empty batch gets {status}").into()),
        }
    }

    pub fn ingest_path(&self) -> &'static str {
        self.session.settings.ingest_path
    }

    pub fn ingest_request(&self, body: impl Display) -> Request {
        Request::post(self.ingest_path(), body).token(&self.token)
    }

    pub fn ingest(&self, body: impl Display) -> CaseResult<Reply> {
        self.send(self.ingest_request(body))
    }

    pub fn send_plays(&self, plays: &[Value]) -> CaseResult<Reply> {
        self.ingest(json!({"plays": plays}))
    }

    pub fn send_play(&self, play: &Value) -> CaseResult<Reply> {
        self.ingest(json!({"plays": [play]}))
    }

    pub fn send_stats(&self, stats: &[Value]) -> CaseResult<Reply> {
        self.ingest(json!({"song_stats": stats}))
    }

    pub fn get(&self, path: impl Display) -> CaseResult<Reply> {
        self.send(Request::get(path).token(&self.token))
    }

    pub fn read_back(&self, play: &Value) -> CaseResult<Reply> {
        self.get(format_args!("/v1/plays/{}", id_of(play)))
    }

    /// Each page of `/v1/plays` or `/v1/song_stats`.
    pub fn pages(&self, list: &str, limit: usize) -> CaseResult<Vec<Vec<Value>>> {
        let (mut pages, mut cursor) = (Vec::new(), String::new());
        while pages.len() < MAX_PAGES {
            let page = self.get(format_args!("/v1/{list}?limit={limit}{cursor}"))?.given(200)?;
            pages.push(items(&page.json, list).to_vec());
            let Some(next) = page.json["next"].as_str() else { return Ok(pages) };
            let next = format!("&{}", serde_urlencoded::to_string([("cursor", next)])?);
            page.expect(next != cursor, "a \"next\" that moves on")?;
            cursor = next;
        }
        Err(anyhow!("/v1/{list} has over {MAX_PAGES} pages").into())
    }

    pub fn admin_token(&self) -> CaseResult<&str> {
        match &self.session.settings.access {
            Access::Admin { token, .. } => Ok(token),
            Access::Token(_) => Err(NEEDS_ADMIN),
        }
    }

    /// An admin request for a path under the throwaway account. A null `body` sends none.
    pub fn manage(&self, method: Method, path: impl Display, body: Value) -> CaseResult<Reply> {
        let path = format!("/admin/v1/accounts/{}{path}", self.throwaway()?);
        let request = Request::new(method, path).bearer(self.admin_token()?);
        self.send(if body.is_null() { request } else { request.json(body) })
    }

    pub fn create_account(&self, name: &str) -> CaseResult<Reply> {
        let request = Request::post("/admin/v1/accounts", json!({"name": name}));
        self.session.send(&request.bearer(self.admin_token()?))
    }

    /// Deletes an account that the tester made, or has the report name it.
    pub fn discard_account(&self, name: &str) {
        let request = Request::new(Method::DELETE, format_args!("/admin/v1/accounts/{name}"));
        let reply = self.admin_token().and_then(|token| self.session.send(&request.bearer(token)));
        if !reply.is_ok_and(|reply| reply.status == 204) {
            self.session.record_undeleted(name);
        }
    }

    /// A new token's id, and the server as its holder sees it.
    pub fn new_token(&self) -> CaseResult<(String, Self)> {
        let reply =
            self.manage(Method::POST, "/tokens", json!({"label": "conform"}))?.given(201)?;
        Ok((id_of(&reply.json), self.with_token(text(&reply.json, "token"))))
    }

    pub fn rejected_batches(&self) -> CaseResult<Vec<Value>> {
        let list = self.manage(Method::GET, "/rejected", Value::Null)?.given(200)?;
        Ok(items(&list.json, "rejected").to_vec())
    }
}
