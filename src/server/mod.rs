//! HTTP only: routes, credentials and statuses.

mod admin;
mod card;
mod connections;
mod error;
mod extract;
mod gate;
mod health;
mod ingest;
mod openapi;
mod reads;
mod router;
mod tls;
mod unrouted;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

pub use self::admin::AdminKey;
use self::gate::Gate;
pub use self::tls::load_tls;
use crate::store::Store;

pub struct Settings {
    /// Where clients reach this server, without a trailing slash, if the owner said.
    pub public_url: Option<String>,
    /// Requests a minute for each token.
    pub rate_limit: Option<NonZeroU32>,
    /// How long a connection may make no progress.
    pub stall_timeout: Duration,
    pub tls: Option<TlsAcceptor>,
}

/// What every handler can reach.
struct Shared {
    store: Store,
    gate: Gate,
    admin_key: AdminKey,
    settings: Settings,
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
    let gate = Gate::new(store.clone(), settings.rate_limit);
    let app = Arc::new(Shared { store, gate, admin_key, settings });
    connections::serve(listener, router::router(&app), &app.settings, stop).await;
}
