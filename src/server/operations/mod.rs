//! The routes for whoever runs the server: health checks, metrics and the OpenAPI document.

pub mod health;
pub mod metrics;
pub mod openapi;
pub mod readiness;
pub mod scrape;
