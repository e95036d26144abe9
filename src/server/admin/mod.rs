//! The admin API, behind an admin token.

mod accounts;
mod connections;
mod corrections;
mod covers;
mod health;
mod key;
mod rejected;
mod tokens;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use uuid::Uuid;

pub use self::key::AdminKey;
use crate::server::App;
use crate::server::http::credentials::bearer_credential;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::Path;
use crate::server::operations::scrape;
use crate::store::{Account, AccountName};

pub(super) fn routes(app: &App) -> OpenApiRouter<App> {
    let routes = accounts::routes()
        .merge(tokens::routes())
        .merge(connections::routes())
        .merge(health::routes())
        .merge(covers::routes())
        .merge(rejected::routes())
        .merge(corrections::routes());
    OpenApiRouter::new()
        .nest("/admin/v1", routes)
        .merge(scrape::routes().into())
        .route_layer(from_fn_with_state(app.clone(), require_admin))
}

async fn require_admin(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if !bearer_credential(request.headers()).is_some_and(|token| app.admin_key.accepts(token)) {
        let advice = "the admin token is missing, expired or for another server; `spinslip admin-token` prints one";
        return Err(Retryable::Unauthorized(advice).into());
    }
    Ok(next.run(request).await)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InAccount {
    name: AccountName,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WithId {
    id: Uuid,
}

/// The account that the path names. It authorises nothing, so it is private to the routes that are
/// behind `require_admin`.
struct NamedAccount(Account);

impl FromRequestParts<App> for NamedAccount {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Path(InAccount { name }) = Path::from_request_parts(parts, app).await?;
        Ok(Self(app.store.account(&name).await?))
    }
}
