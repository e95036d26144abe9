//! Puts the routes together, with what wraps them: limits, CORS and the request log.

pub mod aliases;
mod unrouted;

use std::time::{Duration, Instant};

use axum::error_handling::HandleErrorLayer;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{CACHE_CONTROL, ETAG, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{BoxError, Router};
use tower::ServiceBuilder;
use tower::limit::GlobalConcurrencyLimitLayer;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};
use tower_http::set_header::SetResponseHeaderLayer;
use utoipa_axum::router::OpenApiRouter;

use crate::server::api::{ingest, listening, reads, shortcut};
use crate::server::compat::{audioscrobbler, lastfm, listenbrainz};
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::paths;
use crate::server::operations::{health, openapi};
use crate::server::{App, admin, card, pages};

/// Each group of routes has this limit, so that a flood of one cannot starve the others. The
/// routes that take plays need none, since the body budget bounds them account by account.
const MAX_REQUESTS_IN_FLIGHT: usize = 256;

pub fn router(app: &App) -> Router {
    let group = |routes| with_load_shedding(routes, native_error);
    let (cross_origin, document) = ingest::routes()
        .merge(shortcut::routes())
        .merge(listenbrainz::submit::routes())
        .merge(lastfm::routes())
        .merge(with_load_shedding(listenbrainz::other_routes(), listenbrainz_error))
        .merge(group(reads::routes().merge(listening::routes())))
        .merge(group(card::routes()))
        .merge(group(card::top::routes()))
        .split_for_parts();
    // A preflight is an OPTIONS, which only the fallback takes, so CORS must wrap that too.
    let cross_origin =
        cross_origin.method_not_allowed_fallback(unrouted::unknown_method).route_layer(cors());
    let (router, document) = OpenApiRouter::with_openapi(document)
        .merge(cross_origin.into())
        .merge(audioscrobbler::routes().into())
        .merge(group(admin::routes(app)))
        .merge(group(health::readiness()))
        .merge(group(pages::signed_in_routes(app).into()))
        .merge(group(pages::visitor_routes(app).into()))
        .merge(health::liveness())
        .split_for_parts();

    let wrappers = ServiceBuilder::new()
        .layer(from_fn_with_state(app.clone(), log_request))
        .layer(SetResponseHeaderLayer::if_not_present(
            CACHE_CONTROL,
            HeaderValue::from_static("no-store"),
        ))
        .layer(SetResponseHeaderLayer::overriding(
            X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        ))
        .layer(from_fn(pages::error_page::in_place_of_json))
        .layer(from_fn(card::quiet::in_place_of_json))
        .layer(CatchPanicLayer::custom(answer_panic));
    router
        .route("/", get(unrouted::root))
        .route(paths::LISTENBRAINZ, get(unrouted::listenbrainz_root))
        .route("/openapi.json", openapi::route(document, app.settings.public_url.clone()))
        .fallback(unrouted::unknown_path)
        .method_not_allowed_fallback(unrouted::unknown_method)
        .layer(wrappers)
        .with_state(app.clone())
}

/// Answers 503 at once when the group is full, in the shape that its clients understand.
fn with_load_shedding(
    routes: OpenApiRouter<App>,
    shape: fn(ApiError) -> Response,
) -> OpenApiRouter<App> {
    let overloaded = move |_: BoxError| async move { shape(Retryable::OVERLOADED.into()) };
    routes.route_layer(
        ServiceBuilder::new()
            .layer(HandleErrorLayer::new(overloaded))
            .load_shed()
            .layer(GlobalConcurrencyLimitLayer::new(MAX_REQUESTS_IN_FLIGHT)),
    )
}

fn native_error(error: ApiError) -> Response {
    error.into_response()
}

fn listenbrainz_error(error: ApiError) -> Response {
    error.with_retry_code().into_response()
}

/// Any page may call these routes. None of them reads a cookie.
fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([ETAG, RETRY_AFTER])
        .max_age(Duration::from_secs(24 * 60 * 60))
}

fn answer_panic(_: Box<dyn std::any::Any + Send>) -> Response {
    let error = ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; try again");
    error.with_retry_code().into_response()
}

/// Logs the route's pattern, never the URL: people paste tokens into paths and queries.
async fn log_request(State(app): State<App>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;

    let route = route.as_ref().map_or("(no route)", MatchedPath::as_str);
    app.metrics.count_request(route, response.status(), started.elapsed());
    let status = response.status().as_u16();
    let elapsed_ms = started.elapsed().as_millis() as u64;
    if method.is_safe() && matches!(status, ..400 | 404) {
        tracing::debug!(%method, route, status, elapsed_ms, "request");
    } else {
        tracing::info!(%method, route, status, elapsed_ms, "request");
    }
    response
}
