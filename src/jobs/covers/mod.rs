//! Artwork: fetched in the background, shrunk and kept, so that visitors contact nobody else.

mod fetch;
mod finder;
mod hosts;
mod look_up;
mod prune;

use std::collections::HashMap;

use anyhow::Context;
use futures_util::future::BoxFuture;
use url::Url;

use self::fetch::{Fetcher, USER_AGENT};
pub(super) use self::finder::CoverFinder;
pub use self::hosts::{CoverHosts, DEFAULT_COVER_HOSTS};
pub(super) use self::look_up::LookUpCovers;
pub(super) use self::prune::PruneCovers;
use super::job::Job;
use crate::artwork::shrink;
use crate::store::{AccountId, ClaimedJob, CoverKey, NewJob, Store, StoreError, StoredCover};

const KIND: &str = "fetch_cover";

#[derive(Clone)]
pub struct CoverSettings {
    pub hosts: CoverHosts,
    pub musicbrainz_url: Url,
    pub archive_url: Url,
}

/// The covers that are ready, by artwork URL. With them come the jobs that would fetch the others
/// from the hosts that are allowed.
pub async fn ready_covers(
    store: &Store,
    hosts: &CoverHosts,
    account: AccountId,
    artwork_urls: Vec<String>,
    with_images: bool,
) -> Result<(HashMap<String, StoredCover>, Vec<NewJob>), StoreError> {
    let mut missing: HashMap<_, _> =
        artwork_urls.into_iter().map(|url| (CoverKey::of(&url), url)).collect();
    let mut ready = HashMap::new();
    if missing.is_empty() {
        return Ok((ready, Vec::new()));
    }
    let keys: Vec<_> = missing.keys().copied().collect();
    for cover in store.covers(account, &keys, with_images).await? {
        if let Some(text) = missing.remove(&cover.key).filter(|_| !cover.failed) {
            ready.insert(text, cover);
        }
    }
    // Jobs of one host share a concurrency key, so a host that hangs delays only its own covers.
    let jobs: Vec<_> = (missing.into_iter())
        .filter_map(|(key, input)| {
            let concurrency_key = hosts.fetchable(&input)?.authority().to_owned();
            Some(NewJob { key: key.to_hex(), concurrency_key, input })
        })
        .collect();
    Ok((ready, jobs))
}

/// A read-only database takes no job, and can still serve the card.
pub async fn fetch_later(store: &Store, account: AccountId, jobs: &[NewJob]) {
    if !jobs.is_empty()
        && let Err(error) = store.add_jobs(account, KIND, jobs).await
    {
        tracing::debug!(%error, "cannot ask for covers");
    }
}

pub(super) struct FetchCover {
    hosts: CoverHosts,
    fetcher: Fetcher,
}

impl FetchCover {
    pub(super) fn new(hosts: CoverHosts) -> Self {
        Self { fetcher: Fetcher::new(Some(hosts.clone()), USER_AGENT), hosts }
    }

    async fn fetch(&self, store: &Store, job: &ClaimedJob) -> anyhow::Result<()> {
        let account = job.account.context("a cover has no account")?;
        let key = CoverKey::of(&job.input);
        // The instance that queued the job may allow other hosts than this one does.
        let Some(url) = self.hosts.fetchable(&job.input) else { return Ok(()) };
        if !store.covers(account, &[key], false).await?.is_empty() {
            return Ok(());
        }
        let host = &job.concurrency_key;
        let jpeg = async { anyhow::Ok(shrink(self.fetcher.get(url).await?).await?) }.await;
        let jpeg = jpeg.inspect_err(|error| tracing::info!(host, "no cover: {error:#}")).ok();
        Ok(store.keep_cover(job.lease, account, key, jpeg.as_deref()).await?)
    }
}

impl Job for FetchCover {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn run<'a>(
        &'a self,
        store: &'a Store,
        job: &'a ClaimedJob,
    ) -> BoxFuture<'a, anyhow::Result<()>> {
        Box::pin(self.fetch(store, job))
    }
}
