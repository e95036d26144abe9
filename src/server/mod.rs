//! HTTP only: routes, credentials and statuses.

mod admin;
mod card;
mod compat;
mod connections;
mod error;
mod extract;
mod gate;
mod health;
mod ingest;
mod malformed;
mod metrics;
mod openapi;
mod pages;
mod reads;
mod revalidate;
mod room;
mod router;
mod tls;
mod unrouted;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::admin::AdminKey;
use self::card::Live;
use self::card::reuse::RecentCards;
use self::gate::Gate;
use self::metrics::Metrics;
pub use self::pages::SIGN_IN_PATH;
use self::room::Room;
pub use self::tls::load_tls;
use crate::covers::{CoverHosts, Covers};
use crate::store::{Bearer, Lanes, Store, StoreError};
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
    lanes: Lanes,
    gate: Gate,
    room: Room,
    admin_key: AdminKey,
    covers: Covers,
    live: Live,
    recent_cards: RecentCards,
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
        let receipt = self.lanes.add(bearer.into(), source, batch).await?;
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
    connections::raise_file_limit();
    let rationed_store = store.rationed();
    let app = Arc::new(Shared {
        gate: Gate::new(store.clone(), settings.rate_limit),
        covers: Covers::start(rationed_store.clone(), settings.cover_hosts.clone()),
        // Viewers stay connected, so they get no more than half of the connections.
        live: Live::new(connections::limit() / 2),
        stopping: CancellationToken::new(),
        lanes: Lanes::new(store.clone()),
        room: Room::default(),
        recent_cards: RecentCards::new(),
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
    connections::serve(listener, router::router(&app), &app, stop).await;
}
