//! Artwork: fetched in the background, shrunk and kept, so that visitors contact nobody else.

mod fetch;
mod hosts;
mod shrink;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use moka::sync::Cache;
use tokio::sync::mpsc;

use self::fetch::Fetcher;
pub use self::hosts::{CoverHosts, DEFAULT_COVER_HOSTS};
use crate::store::{AccountId, CoverKey, Store, StoreError, StoredCover};

const QUEUE_LENGTH: usize = 256;
const FETCHES_AT_ONCE: usize = 4;

/// How long a cover is not asked for again on this instance, whatever came of it.
const PENDING_FOR: Duration = Duration::from_secs(300);

pub struct Covers {
    store: Store,
    hosts: Arc<CoverHosts>,
    queue: mpsc::Sender<Wanted>,
    pending: Cache<(AccountId, CoverKey), ()>,
}

struct Wanted {
    account: AccountId,
    key: CoverKey,
    url: url::Url,
}

impl Covers {
    /// Starts the background work, which ends when this is dropped.
    pub fn start(store: Store, hosts: CoverHosts) -> Self {
        let hosts = Arc::new(hosts);
        let (queue, wanted) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(fetch_all(wanted, Fetcher::new(hosts.clone()), store.clone()));
        let pending = Cache::builder().max_capacity(10_000).time_to_live(PENDING_FOR).build();
        Self { store, hosts, queue, pending }
    }

    /// The covers that are ready, by artwork URL. The others are asked for, and never waited for.
    pub async fn ready(
        &self,
        account: AccountId,
        artwork_urls: &[&str],
        with_images: bool,
    ) -> Result<HashMap<String, StoredCover>, StoreError> {
        let mut missing: HashMap<CoverKey, (&str, url::Url)> = artwork_urls
            .iter()
            .copied()
            .filter_map(|text| Some((CoverKey::of(text), (text, self.hosts.fetchable(text)?))))
            .collect();
        let mut ready = HashMap::new();
        if missing.is_empty() {
            return Ok(ready);
        }
        let keys: Vec<_> = missing.keys().copied().collect();
        for cover in self.store.covers(account, &keys, with_images).await? {
            if let Some((text, _)) = missing.remove(&cover.key).filter(|_| !cover.failed) {
                ready.insert(text.to_owned(), cover);
            }
        }
        for (key, (_, url)) in missing {
            if let Ok(place) = self.queue.try_reserve()
                && self.pending.entry((account, key)).or_default().is_fresh()
            {
                place.send(Wanted { account, key, url });
            }
        }
        Ok(ready)
    }
}

async fn fetch_all(mut queue: mpsc::Receiver<Wanted>, fetcher: Fetcher, store: Store) {
    let (fetcher, store) = (&fetcher, &store);
    let wanted = futures_util::stream::poll_fn(|context| queue.poll_recv(context));
    let work =
        wanted.for_each_concurrent(FETCHES_AT_ONCE, |Wanted { account, key, url }| async move {
            let host = url.host_str().unwrap_or_default().to_owned();
            let jpeg = fetcher.cover(url).await;
            let jpeg = jpeg.inspect_err(|error| tracing::info!(host, "no cover: {error:#}")).ok();
            if let Err(error) = store.keep_cover(account, key, jpeg.as_deref()).await {
                tracing::warn!(%error, "cannot keep a cover");
            }
        });
    work.await;
}
