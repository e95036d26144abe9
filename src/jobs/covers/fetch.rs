//! Fetching one cover, within limits.

use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::Client;
use reqwest::redirect::Policy;
use tokio::sync::{Mutex, OnceCell};
use url::Url;

use super::hosts::CoverHosts;
use super::shrink::shrink;

const MAX_BYTES: usize = 8 * 1024 * 1024;
const MAX_REDIRECTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Fetcher {
    hosts: CoverHosts,
    /// The client is built on first use, since it loads the system's certificates.
    client: OnceCell<Client>,
    /// One decoded image at a time bounds the memory.
    decoding: Mutex<()>,
}

impl Fetcher {
    pub fn new(hosts: CoverHosts) -> Self {
        Self { hosts, client: OnceCell::new(), decoding: Mutex::new(()) }
    }

    /// The cover as a small JPEG.
    pub async fn cover(&self, url: Url) -> Result<Vec<u8>> {
        let client = self.client.get_or_try_init(|| async { self.build_client() }).await?;
        let without_url = reqwest::Error::without_url;
        let mut response = client.get(url).send().await.map_err(without_url)?;
        ensure!(response.status().is_success(), "HTTP {}", response.status());
        let mut original = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(without_url)? {
            original.extend_from_slice(&chunk);
            ensure!(original.len() <= MAX_BYTES, "it is over {MAX_BYTES} bytes");
        }
        let _alone = self.decoding.lock().await;
        Ok(tokio::task::spawn_blocking(move || shrink(&original)).await??)
    }

    fn build_client(&self) -> reqwest::Result<Client> {
        let hosts = self.hosts.clone();
        let redirects = Policy::custom(move |attempt| {
            if !hosts.allows(attempt.url()) {
                attempt.error("it leads to a host that is not in --cover-hosts")
            } else if attempt.previous().len() > MAX_REDIRECTS {
                attempt.error("there are too many")
            } else {
                attempt.follow()
            }
        });
        let user_agent = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
        Client::builder()
            .redirect(redirects)
            .referer(false)
            .timeout(TIMEOUT)
            .user_agent(user_agent)
            .build()
    }
}
