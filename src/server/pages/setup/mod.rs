//! The pages for setting an account up, and for getting plays in and out.

mod backups;
mod configurator;
mod export;
mod library;
mod players;
mod rejected;
mod settings;
mod tokens;
mod transfer;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;

use super::forms::once;
use crate::formats::MAX_FILE_BYTES;
use crate::server::App;

pub fn routes() -> Router<App> {
    let upload = get(transfer::show).post(transfer::upload);
    Router::new()
        .route("/admin/card", get(configurator::show))
        .route("/admin/library", get(library::show))
        .route("/admin/players", get(players::show))
        .route("/admin/tokens", once(tokens::act).get(tokens::show))
        .route("/admin/rejected", once(rejected::act).get(rejected::show))
        .route("/admin/transfer", once(transfer::undo).get(transfer::show))
        .route("/admin/upload", upload.layer(DefaultBodyLimit::max(MAX_FILE_BYTES as usize)))
        .route("/admin/export", get(export::download))
        .route("/admin/backups", once(backups::back_up).get(backups::show))
        .route("/admin/backup", get(backups::download))
        .route("/admin/settings", once(settings::save).get(settings::show))
}
