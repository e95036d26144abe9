//! The cards' routes, which need no credential.

pub mod cache;
pub mod changes;
pub mod covers;
mod events;
pub mod key;
mod live;
mod load;
mod now;
pub mod quiet;
mod reply;
pub mod top;
mod viewers;

use axum::http::HeaderMap;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::cache::CardCache;
pub use self::viewers::Viewers;
use crate::server::App;
use crate::server::http::revalidate::{JAVASCRIPT, revalidated};
use crate::store::AccountName;

const ELEMENT_SCRIPT: &str = include_str!("../../../templates/card/element.js");

/// Each route under this is also served without it, for the account `me`.
pub const ACCOUNT_PREFIX: &str = "/u/{account}";

/// All but those of `top`, which can wait for counting and so have a limit of their own.
pub fn routes() -> OpenApiRouter<App> {
    now::routes().merge(events::routes()).merge(covers::routes()).routes(routes!(element_script))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct CardPath {
    #[serde(default = "AccountName::me")]
    account: AccountName,
}

/// The script that defines the `<spinslip-card>` element
#[utoipa::path(
    get, path = "/card.js", tag = "card",
    responses((status = 200, body = String, content_type = "text/javascript")),
)]
async fn element_script(headers: HeaderMap) -> Response {
    revalidated(&headers, JAVASCRIPT, ELEMENT_SCRIPT)
}
