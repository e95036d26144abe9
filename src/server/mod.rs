//! HTTP only: routes, credentials and statuses.

mod admin;
mod api;
mod card;
mod compat;
mod connection;
mod http;
mod limits;
mod operations;
mod pages;
mod routing;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::admin::AdminKey;
use self::card::Live;
use self::card::cache::CardCache;
pub use self::connection::load_tls;
use self::limits::body_budget::BodyBudget;
use self::limits::token_auth::TokenAuth;
use self::operations::metrics::{self, Metrics};
pub use self::pages::SIGN_IN_PATH;
use crate::jobs::covers::{CoverHosts, Covers};
use crate::store::{Bearer, GroupCommit, Store, StoreError};
use crate::wire::{Batch, Receipt};

pub struct Settings {
    /// Where clients reach this server, without a trailing slash, if the owner said.
    pub public_url: Option<String>,
    /// Requests a minute for each token.
    pub rate_limit: Option<NonZeroU32>,
    /// How long a connection may make no progress.
    pub stall_timeout: Duration,
    pub tls: Option<TlsAcceptor>,
    pub cover_hosts: CoverHosts,
}

/// What every handler can reach.
struct Shared {
    store: Store,
    /// For visitors and for long reads, which must leave connections for ingest.
    rationed_store: Store,
    group_commit: GroupCommit,
    token_auth: TokenAuth,
    body_budget: BodyBudget,
    admin_key: AdminKey,
    covers: Covers,
    live: Live,
    card_cache: CardCache,
    metrics: Metrics,
    connections: TaskTracker,
    settings: Settings,
    stopping: CancellationToken,
}

type App = Arc<Shared>;

impl Shared {
    async fn store_batch(
        &self,
        bearer: &Bearer,
        source: &'static str,
        batch: Batch,
    ) -> Result<Receipt, StoreError> {
        let receipt = self.group_commit.add(bearer.into(), source, batch).await?;
        self.metrics.count_plays(source, &receipt);
        Ok(receipt)
    }

    async fn keep_rejected(
        &self,
        bearer: &Bearer,
        body: &[u8],
        error: &str,
    ) -> Result<(), StoreError> {
        self.store.keep_rejected(bearer.into(), body, error).await?;
        self.metrics.count_rejected_batch();
        Ok(())
    }
}

/// Serves until `stop`, then finishes the requests in flight.
pub async fn serve(
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    store: Store,
    admin_key: AdminKey,
    settings: Settings,
    stop: impl Future<Output = ()>,
) {
    connection::raise_file_limit();
    let rationed_store = store.rationed();
    let app = Arc::new(Shared {
        token_auth: TokenAuth::new(store.clone(), settings.rate_limit),
        covers: Covers::start(rationed_store.clone(), settings.cover_hosts.clone()),
        // Viewers stay connected, so they get no more than half of the connections.
        live: Live::new(connection::limit() / 2),
        stopping: CancellationToken::new(),
        group_commit: GroupCommit::new(store.clone()),
        body_budget: BodyBudget::default(),
        card_cache: CardCache::new(),
        metrics: Metrics::new(),
        connections: TaskTracker::new(),
        store,
        rationed_store,
        admin_key,
        settings,
    });
    if let Some(listener) = metrics_listener {
        tokio::spawn(
            axum::serve(listener, metrics::routes().with_state(app.clone())).into_future(),
        );
    }
    connection::serve(listener, routing::router(&app), &app, stop).await;
}
