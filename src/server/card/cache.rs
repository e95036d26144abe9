//! The cache of rendered cards, which is asked before the router.
//!
//! It is single flight: those who ask while a card is being read wait for that read, so a flood of
//! visitors costs the database a few queries a second.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use moka::sync::Cache;
use prometheus_client::metrics::counter::Counter;
use tokio::sync::RwLock;

use super::key::Key;
use crate::server::http::revalidate::is_unchanged;
use crate::store::{AccountId, Store};

const MAX_KEPT_BYTES: u64 = 4 * 1024 * 1024;

/// What a kept reply counts for beyond its URL and body. Most of it is the map of its headers.
const OVERHEAD_BYTES: usize = 5 * 1024;

/// This only frees the memory. `Store::is_current` decides whether a reply may be reused.
const TIME_TO_LIVE: Duration = Duration::from_secs(10);

/// A handler puts this among its reply's extensions, to say whose writes invalidate it.
#[derive(Clone, Copy)]
pub struct CardOwner(pub AccountId);

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    account: Option<AccountId>,
    read_at: Instant,
}

type Slot = Arc<RwLock<Option<Reply>>>;

pub struct CardCache {
    /// The weight is kept beside each slot, since moka weighs an entry only on insertion.
    slots: Cache<Key, (Slot, u32)>,
    store: Store,
    hits: Counter,
}

impl CardCache {
    pub fn new(store: Store, hits: Counter) -> Self {
        let cache = Cache::builder()
            .weigher(|_, (_, bytes): &(Slot, u32)| *bytes)
            .max_capacity(MAX_KEPT_BYTES)
            .time_to_live(TIME_TO_LIVE);
        Self { slots: cache.build(), store, hits }
    }

    /// Answers with a cached reply that is fresh, or else with what `route` makes of the request.
    pub async fn cached_or<B, F: Future<Output = Response>>(
        &self,
        key: Key,
        mut request: Request<B>,
        route: impl FnOnce(Request<B>) -> F,
    ) -> Response {
        let asked_at = Instant::now();
        let (slot, recorded_weight) =
            self.slots.get_with_by_ref(&key, || (Slot::default(), weight(&key, &[])));
        let hit = |kept: &Option<Reply>| {
            let reply = kept.as_ref().filter(|reply| reply.is_fresh(&self.store, asked_at))?;
            self.hits.inc();
            Some(reply.to(request.headers()))
        };
        if let Some(response) = hit(&*slot.read().await) {
            return response;
        }
        let mut kept = slot.write().await;
        if let Some(response) = hit(&kept) {
            return response;
        }

        // `If-None-Match` is removed so that the cache gets a full body, not this visitor's 304.
        let headers = request.headers().clone();
        request.headers_mut().remove(IF_NONE_MATCH);
        *request.uri_mut() = key.uri();
        let reply = kept.insert(Reply::read(route(request)).await);
        if weight(&key, &reply.body) != recorded_weight {
            self.slots.insert(key.clone(), (slot.clone(), weight(&key, &reply.body)));
        }
        reply.to(&headers)
    }
}

fn weight(key: &Key, body: &[u8]) -> u32 {
    u32::try_from(key.url.len() + body.len() + OVERHEAD_BYTES).unwrap_or(u32::MAX)
}

impl Reply {
    async fn read(response: impl Future<Output = Response>) -> Self {
        let started_at = Instant::now();
        let (head, body) = response.await.into_parts();
        Self {
            body: to_bytes(body, usize::MAX).await.expect("a card is rendered in memory"),
            account: head.extensions.get().map(|CardOwner(account)| *account),
            // A 5xx is dated at its end so that all waiting requests share it, and do not each
            // retry the database in turn.
            read_at: if head.status.is_server_error() { Instant::now() } else { started_at },
            status: head.status,
            headers: head.headers,
        }
    }

    fn is_fresh(&self, store: &Store, asked_at: Instant) -> bool {
        asked_at < self.read_at
            || self.account.is_some_and(|account| store.is_current(account, self.read_at, asked_at))
    }

    fn to(&self, request_headers: &HeaderMap) -> Response {
        let mut response = Response::new(Body::empty());
        *response.headers_mut() = self.headers.clone();
        if is_unchanged(request_headers, &self.headers) {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            response.headers_mut().remove(CONTENT_LENGTH);
            response.headers_mut().remove(CONTENT_TYPE);
        } else {
            *response.status_mut() = self.status;
            *response.body_mut() = self.body.clone().into();
        }
        response
    }
}
