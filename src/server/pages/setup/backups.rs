//! The owner's page of automatic backups.

use askama::Template;
use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use tokio::fs::File;
use tokio_util::io::ReaderStream;

use crate::backup::{DailyBackups, StoredBackup};
use crate::server::App;
use crate::server::connection::MayBePaused;
use crate::server::http::extract::Query;
use crate::server::pages::access::OwnerSession;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageResult, not_found, page};
use crate::store::BackupFailure;
use crate::words::{Count, sentence};

#[derive(Template)]
#[template(path = "pages/setup/backups.html")]
struct BackupsPage {
    viewer: OwnerSession,
    /// `None` if this server makes none.
    folder: Option<String>,
    backups: Vec<StoredBackup>,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct Form {}

#[derive(Deserialize)]
pub struct Download {
    name: String,
}

pub async fn show(State(app): State<App>, owner: OwnerSession) -> PageResult {
    let failure = app.store.backup_status().await?.failure;
    let mut problem = failure.map(|BackupFailure { reason, since }| {
        sentence(&format!("Backups have been failing since {}: {reason}", owner.local(&since)))
    });
    let mut backups = Vec::new();
    if let Some(daily) = &app.backups {
        match daily.list().await {
            Ok(found) => backups = found,
            Err(error) => _ = problem.get_or_insert(format!("The folder cannot be read: {error}.")),
        }
    }
    let folder = app.backups.as_ref().map(|daily| daily.folder.to_string());
    page(BackupsPage { viewer: owner, folder, backups, problem })
}

pub async fn back_up(app: App, owner: OwnerSession, _: Form) -> PageResult<Outcome> {
    let notice = match daily(&app)?.back_up().await {
        Ok(()) => Notice::new("Backed up, and checked."),
        // The page itself gives the reason.
        Err(_) => Notice { is_bad: true, ..Notice::new("No backup could be made.") },
    };
    Ok(notice.on(owner.link("backups")))
}

/// The name is looked for among the backups, so it can lead to no other file.
pub async fn download(
    State(app): State<App>,
    _: OwnerSession,
    Query(Download { name }): Query<Download>,
) -> PageResult {
    let gone = || not_found("there is no such backup; it may have made way for newer ones");
    let backups = daily(&app)?.list().await.unwrap_or_default();
    let backup = backups.into_iter().find(|backup| backup.name == name).ok_or_else(gone)?;
    let file = File::open(&backup.path).await.map_err(|_| gone())?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_LENGTH, backup.size.0.to_string()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", backup.name)),
    ];
    let body = Body::from_stream(ReaderStream::with_capacity(file, 1 << 16));
    Ok((Extension(MayBePaused), headers, body).into_response())
}

fn daily(app: &App) -> PageResult<&DailyBackups> {
    app.backups.as_ref().ok_or_else(|| not_found("this server makes no automatic backups"))
}
