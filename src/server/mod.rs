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
mod openapi;
mod pages;
mod reads;
mod revalidate;
mod router;
mod tls;
mod unrouted;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

pub use self::admin::AdminKey;
use self::card::Live;
use self::gate::Gate;
pub use self::pages::SIGN_IN_PATH;
pub use self::tls::load_tls;
use crate::covers::{CoverHosts, Covers};
use crate::store::Store;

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
    gate: Gate,
    admin_key: AdminKey,
    covers: Covers,
    live: Live,
    settings: Settings,
    stopping: CancellationToken,
}

type App = Arc<Shared>;

/// Serves until `stop`, then finishes the requests in flight.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    admin_key: AdminKey,
    settings: Settings,
    stop: impl Future<Output = ()>,
) {
    let rationed_store = store.rationed();
    let app = Arc::new(Shared {
        gate: Gate::new(store.clone(), settings.rate_limit),
        covers: Covers::start(rationed_store.clone(), settings.cover_hosts.clone()),
        // Viewers stay connected, so they get no more than half of the connections.
        live: Live::new(connections::limit() / 2),
        stopping: CancellationToken::new(),
        store,
        rationed_store,
        admin_key,
        settings,
    });
    connections::serve(listener, router::router(&app), &app, stop).await;
}
