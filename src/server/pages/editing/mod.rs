//! The pages that change what the history shows: corrections, deletions, added listens and covers.

mod add;
mod correct;
mod corrections;
mod cover;
mod describe;
mod subject;
mod suggestions;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use super::forms::once;
use crate::artwork::MAX_IMAGE_BYTES;
use crate::server::App;

/// The rest of a form that has a picture takes less than this.
const FORM_BYTES: usize = 4096;

pub fn routes() -> Router<App> {
    let upload = post(cover::upload).layer(DefaultBodyLimit::max(MAX_IMAGE_BYTES + FORM_BYTES));
    Router::new()
        .route("/admin/add", once(add::add).get(add::show))
        .route("/admin/correct", once(correct::make).get(correct::show))
        .route("/admin/corrections", once(corrections::undo).get(corrections::show))
        .route("/admin/suggestions", once(suggestions::act).get(suggestions::show))
        .route("/admin/history", once(correct::delete))
        .route("/admin/album", once(cover::remove))
        .route("/admin/cover", upload)
        .route("/admin/covers/{key}", get(cover::picture))
        .route("/admin/covers/{key}/{size}", get(cover::picture))
}
