//! One download, within limits of size and time.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use tokio::sync::OnceCell;
use url::Url;

use super::hosts::CoverHosts;

pub const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// This is as much as a picture may have, and far more than a search's reply has.
const MAX_BYTES: usize = crate::artwork::MAX_IMAGE_BYTES;
const MAX_REDIRECTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("HTTP {0}")]
    Status(StatusCode),
    #[error("the reply is over {MAX_BYTES} bytes")]
    TooLarge,
    #[error(transparent)]
    Request(reqwest::Error),
}

/// The URL is left out, since it tells what somebody listens to and errors are logged.
impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        Self::Request(error.without_url())
    }
}

pub struct Fetcher {
    /// Without hosts, no redirect is followed.
    redirect_hosts: Option<CoverHosts>,
    user_agent: String,
    /// The client is built on first use, since it loads the system's certificates.
    client: OnceCell<Client>,
}

impl Fetcher {
    pub fn new(redirect_hosts: Option<CoverHosts>, user_agent: &str) -> Self {
        Self { redirect_hosts, user_agent: user_agent.to_owned(), client: OnceCell::new() }
    }

    pub async fn get(&self, url: Url) -> Result<Vec<u8>, FetchError> {
        let client = self.client.get_or_try_init(|| async { self.build_client() }).await?;
        let mut response = client.get(url).send().await?;
        if !response.status().is_success() {
            return Err(FetchError::Status(response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BYTES {
                return Err(FetchError::TooLarge);
            }
        }
        Ok(body)
    }

    fn build_client(&self) -> reqwest::Result<Client> {
        Client::builder()
            .redirect(self.redirect_hosts.clone().map_or_else(Policy::none, redirects_within))
            .referer(false)
            .timeout(TIMEOUT)
            .user_agent(&self.user_agent)
            .build()
    }
}

fn redirects_within(hosts: CoverHosts) -> Policy {
    Policy::custom(move |attempt| {
        if !hosts.allows(attempt.url()) {
            attempt.error("it leads to a host that is not in --cover-hosts")
        } else if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error("there are too many")
        } else {
            attempt.follow()
        }
    })
}
