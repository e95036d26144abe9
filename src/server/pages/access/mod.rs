//! Who may open the pages: sessions, passwords, members and their invitations.
//! Also whom they let in: the players that they approve.

mod approval;
mod members;
mod password_page;
mod passwords;
mod session;
mod sign_in;

use axum::Router;
use axum::routing::{get, post};

pub use self::passwords::Passwords;
pub use self::session::{NO_SUCH_ACCOUNT, OwnerSession, Session};
use super::forms::once;
use crate::server::App;
use crate::server::http::paths::LASTFM_APPROVAL;

pub const SIGN_IN_PATH: &str = "/admin/sign-in";

pub fn routes() -> Router<App> {
    Router::new()
        .route(SIGN_IN_PATH, post(sign_in::submit).get(sign_in::show))
        .route(LASTFM_APPROVAL, get(approval::arrive))
        .route(LASTFM_APPROVAL.trim_end_matches('/'), get(approval::arrive))
        .route("/admin/approve", once(approval::approve).get(approval::show))
        .route("/admin/sign-out", post(sign_in::sign_out))
        .route("/admin/password", once(password_page::change).get(password_page::show))
        .route("/admin/members", once(members::act).get(members::show))
}
