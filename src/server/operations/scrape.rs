//! The route that Prometheus scrapes.

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;

use crate::server::App;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// It checks no credential, so it needs a private listener or the admin layer.
pub fn routes() -> Router<App> {
    Router::new().route("/metrics", get(scrape))
}

async fn scrape(State(app): State<App>) -> impl IntoResponse {
    let metrics = &app.metrics;
    for (gauge, value) in [
        (&metrics.connections, app.connections.len()),
        (&metrics.live_viewers, app.viewers.count()),
        (&metrics.request_bytes, app.body_budget.bytes_taken()),
        (&metrics.busy_database_connections, app.store.busy_connections()),
    ] {
        gauge.set(value as i64);
    }
    ([(CONTENT_TYPE, OPEN_METRICS)], metrics.to_text())
}
