//! HTTP only: routes, credentials and statuses.

mod admin;
mod api;
mod app;
mod card;
mod compat;
mod connection;
mod http;
mod limits;
mod operations;
mod pages;
mod routing;

use std::sync::Arc;

use futures_util::future::OptionFuture;
use tokio::net::TcpListener;

pub use self::admin::AdminKey;
pub use self::app::Settings;
use self::app::{App, AppState};
pub use self::connection::load_tls;
pub use self::http::error::UNKNOWN_TOKEN;
pub use self::http::paths::INGEST as INGEST_PATH;
use self::operations::scrape;
pub use self::pages::SIGN_IN_PATH;
use crate::backup::DailyBackups;
use crate::jobs;
use crate::store::Store;

/// Serves, and runs jobs, backups and connections, until `stop`, then finishes the requests in flight.
pub async fn serve(
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    store: Store,
    admin_key: AdminKey,
    settings: Settings,
    stop: impl Future<Output = ()>,
) {
    connection::raise_file_limit();
    // Viewers stay connected, so they get no more than half of the connections.
    let app = Arc::new(AppState::new(store, admin_key, settings, connection::limit() / 2));
    if let Some(listener) = metrics_listener {
        tokio::spawn(axum::serve(listener, scrape::routes().with_state(app.clone())).into_future());
    }
    let Settings { covers, public_url, .. } = &app.settings;
    tokio::join!(
        connection::serve(listener, routing::router(&app), &app, stop),
        jobs::run(app.store.clone(), covers, public_url.as_deref(), app.stopping.clone()),
        OptionFuture::from(app.backups.as_ref().map(DailyBackups::run)),
        card::changes::watch(&app),
        app.connector.run(&app.stopping),
        app.health.watch(public_url.as_deref(), &app.stopping),
    );
}
