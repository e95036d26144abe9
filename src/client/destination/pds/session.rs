//! Getting, renewing and ending the tokens of a sign-in. The password is not kept.

use anyhow::{Context, Result, ensure};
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
        let reply = xrpc.procedure("server.createSession", None, Some(&body))?;
        ensure!(reply["active"] != false, "the account {handle} is not active");
        Self::in_reply(&reply).with_context(|| format!("{} does not answer as a PDS", xrpc.url))
    }

    pub fn refreshed(&self, xrpc: &Xrpc) -> Result<Self, SendError> {
        let reply = xrpc.procedure("server.refreshSession", Some(&self.refresh), None);
        let session = Self::in_reply(&reply.map_err(|failure| failure.stop())?);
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
