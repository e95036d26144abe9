//! Liveness and readiness.

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};

#[derive(Serialize, ToSchema)]
struct Health {
    #[schema(example = "ok")]
    status: &'static str,
}

pub fn liveness() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(healthz))
}

pub fn readiness() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(readyz))
}

/// Whether the process lives
#[utoipa::path(get, path = "/healthz", tag = "health", responses((status = 200, body = Health)))]
async fn healthz() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Whether the database takes writes
#[utoipa::path(
    get, path = "/readyz", tag = "health",
    responses((status = 200, body = Health), (status = 503, body = ErrorBody)),
)]
async fn readyz(State(app): State<App>) -> Result<Json<Health>, ApiError> {
    app.readiness.probe(&app.store).await?;
    Ok(Json(Health { status: "ok" }))
}
