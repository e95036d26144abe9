//! Getting, renewing and ending the tokens of a sign-in. The password is not kept.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::xrpc::Xrpc;
use crate::client::atproto::{Did, Handle};
use crate::client::http::Secret;
use crate::client::verdict::SendError;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub did: Did,
    pub access: Secret,
    refresh: Secret,
}

impl Session {
    pub fn create(xrpc: &Xrpc, handle: &Handle, password: &str) -> Result<Self> {
        let body = json!({"identifier": handle, "password": password});
        let wrong_url = || format!("{} does not answer as a PDS; check the URL", xrpc.url);
        let reply = xrpc.procedure("server.createSession", None, Some(&body));
        let reply = reply.map_err(|failure| {
            // A PDS names each of its errors in one word.
            let is_named = !failure.name.is_empty() && !failure.name.contains(' ');
            match failure.status {
                None => anyhow!("{failure}; check the URL, and that the PDS is running"),
                Some(429 | 500..) => failure.into(),
                Some(400 | 401 | 403) if is_named => failure.into(),
                Some(status) => anyhow!("{} (HTTP {status})", wrong_url()),
            }
        })?;
        ensure!(reply["active"] != false, "the account {handle} is not active");
        Self::in_reply(&reply).with_context(wrong_url)
    }

    pub fn refreshed(&self, xrpc: &Xrpc) -> Result<Self, SendError> {
        let reply = xrpc.procedure("server.refreshSession", Some(&self.refresh), None);
        let session = Self::in_reply(&reply.map_err(|failure| failure.to_send_error())?);
        session
            .filter(|session| session.did == self.did)
            .ok_or_else(|| SendError::outage("HTTP 200, but not a session for this account"))
    }

    pub fn delete(&self, xrpc: &Xrpc) -> Result<()> {
        xrpc.procedure("server.deleteSession", Some(&self.refresh), None)?;
        Ok(())
    }

    fn in_reply(reply: &Value) -> Option<Self> {
        let token = |field: &str| Secret::new(reply[field].as_str()?).ok();
        Some(Self {
            did: reply["did"].as_str()?.to_owned().try_into().ok()?,
            access: token("accessJwt")?,
            refresh: token("refreshJwt")?,
        })
    }
}
