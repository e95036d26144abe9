//! Prometheus metrics. No label holds anything that a user or a visitor chose.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::ingest::IngestMetrics;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    request_seconds: Family<Labels<1>, Histogram>,
    pub reused_cards: Counter,
    pub(super) connections: Gauge,
    pub(super) live_viewers: Gauge,
    pub(super) request_bytes: Gauge,
    pub(super) busy_database_connections: Gauge,
}

impl Metrics {
    pub fn new(ingest: &IngestMetrics) -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("spinslip");
        ingest.register(&mut registry);
        let to = &mut registry;
        let from_half_a_millisecond: fn() -> Histogram =
            || Histogram::new(exponential_buckets(0.0005, 4.0, 8));
        Self {
            requests: add(
                to,
                "requests",
                "Requests answered, but for cached cards",
                Family::default(),
            ),
            request_seconds: add(
                to,
                "request_seconds",
                "The time until a reply begins",
                Family::new_with_constructor(from_half_a_millisecond),
            ),
            reused_cards: add(
                to,
                "reused_cards",
                "Card requests answered from memory",
                Counter::default(),
            ),
            connections: add(to, "connections", "Open connections", Gauge::default()),
            live_viewers: add(to, "live_viewers", "Open streams of card changes", Gauge::default()),
            request_bytes: add(
                to,
                "request_bytes",
                "The memory reserved by requests with a body",
                Gauge::default(),
            ),
            busy_database_connections: add(
                to,
                "busy_database_connections",
                "Database connections in use",
                Gauge::default(),
            ),
            registry,
        }
    }

    pub fn count_request(&self, route: &str, status: StatusCode, elapsed: Duration) {
        let route = || ("route", route.to_owned());
        self.requests.get_or_create(&[route(), ("status", status.as_str().to_owned())]).inc();
        self.request_seconds.get_or_create(&[route()]).observe(elapsed.as_secs_f64());
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
