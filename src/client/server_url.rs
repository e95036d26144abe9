//! The base URL of a server, a PDS or another HTTP API.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

pub(super) const INGEST_PATH: &str = "/v1/ingest";

/// An origin, with the path prefix of a proxy if there is one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerUrl(String);

impl ServerUrl {
    pub fn join(&self, path: &str) -> Result<Url> {
        Ok(Url::parse(&format!("{self}{path}"))?)
    }
}

impl TryFrom<String> for ServerUrl {
    type Error = &'static str;

    /// The ingest URL is accepted too, because that is the one that a phone is given.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("must start with http:// or https://")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err("must have no user name, password or query");
        }
        let path = url.path().trim_end_matches('/');
        let prefix = path.strip_suffix(INGEST_PATH).map(|it| it.trim_end_matches("/functions"));
        Ok(Self(url.origin().ascii_serialization() + prefix.unwrap_or(path)))
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
