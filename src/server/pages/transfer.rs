//! Importing by upload, undoing an import, and downloading an export.

use std::fs::File;
use std::sync::Arc;

use askama::Template;
use axum::body::Body;
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use chrono::Utc;
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;
use tower_http::timeout::TimeoutBody;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::formats::{DateOrder, MAX_FILE_BYTES, Options};
use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::Query;
use crate::store::{ImportSummary, TimeZone, Undone};
use crate::transfer::{ExportFormat, FileReport, Import, export};

pub const MAX_UPLOAD_BYTES: usize = MAX_FILE_BYTES as usize;
const MAX_FILES: usize = 200;
const MAX_FIELD_BYTES: usize = 200;

#[derive(Template)]
#[template(path = "pages/transfer.html")]
struct TransferPage {
    session: Session,
    imports: Vec<ImportSummary>,
    options: Options,
    outcome: Outcome,
}

#[derive(Default)]
struct Outcome {
    reports: Vec<FileReport>,
    /// Shown again, so that an import does what its dry run did.
    options: Option<Options>,
    dry_run: bool,
    undone: Option<Undone>,
}

impl TransferPage {
    /// Advice ends with the command line's flag in brackets; here the form has a field for it.
    fn without_flag<'a>(&self, advice: &'a str) -> &'a str {
        advice
            .rsplit_once(" (--")
            .filter(|_| advice.ends_with(')'))
            .map_or(advice, |(words, _)| words)
    }
}

fn default_options(session: &Session) -> Options {
    Options { time_zone: session.account.time_zone.0, date_order: None }
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    render(&app, session, Outcome::default()).await
}

#[derive(Deserialize)]
pub struct Undo {
    id: String,
}

pub async fn undo(
    State(app): State<App>,
    CheckedForm(session, Undo { id }): CheckedForm<Undo>,
) -> PageResult {
    let undone = app
        .store
        .undo_import(session.account.id, id.parse().map_err(ApiError::bad_request)?)
        .await?;
    render(&app, session, Outcome { undone: Some(undone), ..Outcome::default() }).await
}

pub async fn upload(State(app): State<App>, session: Session, request: Request) -> PageResult {
    let request = request.map(|body| Body::new(TimeoutBody::new(app.settings.stall_timeout, body)));
    let mut form = Multipart::from_request(request, &()).await.map_err(ApiError::bad_request)?;
    let mut options = default_options(&session);
    let (mut form_key, mut dry_run, mut files) = (String::new(), false, Vec::new());
    while let Some(field) = form.next_field().await.map_err(refusal)? {
        match (field.name().unwrap_or_default(), field.file_name().map(str::to_owned)) {
            (_, Some(_)) if files.len() == MAX_FILES => {
                return Err(ApiError::bad_request(format!(
                    "upload at most {MAX_FILES} files at once, or their zip"
                ))
                .into());
            }
            (_, Some(name)) => {
                session.check_form_key(&form_key)?;
                files.push((name, receive(field).await?));
            }
            ("form_key", _) => form_key = text(field).await?,
            ("dry_run", _) => dry_run = true,
            ("time_zone", _) => {
                options.time_zone =
                    TimeZone::try_from(text(field).await?).map_err(ApiError::bad_request)?.0
            }
            ("date_order", _) => {
                options.date_order =
                    <DateOrder as clap::ValueEnum>::from_str(&text(field).await?, true).ok()
            }
            _ => {}
        }
    }

    let (store, account) = (app.store.clone(), session.account.id);
    let ingest = app.ingest.clone();
    let import =
        Import { store, ingest, account, options, dry_run, progress: Arc::new(|_, _, _| {}) };
    // In a task of its own, so that it goes on if the browser or a proxy stops waiting.
    let reports = tokio::spawn(async move {
        let mut reports = Vec::new();
        for (name, file) in files {
            reports.extend(import.file(&name, file).await);
        }
        reports
    });
    let reports = reports
        .await
        .map_err(|_| ApiError::from(Retryable::Unavailable("the import was interrupted")))?;
    render(&app, session, Outcome { reports, options: Some(options), dry_run, undone: None }).await
}

async fn text(mut field: Field<'_>) -> Result<String, ApiError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = field.chunk().await.map_err(refusal)? {
        bytes.extend(chunk.iter().take(MAX_FIELD_BYTES - bytes.len()));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

async fn receive(mut field: Field<'_>) -> Result<File, ApiError> {
    let no_room = |error: std::io::Error| {
        tracing::warn!(%error, "cannot keep an upload");
        ApiError::from(Retryable::Unavailable(
            "the server cannot keep the upload; is its temporary folder full?",
        ))
    };
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(no_room)?);
    while let Some(chunk) = field.chunk().await.map_err(refusal)? {
        file.write_all(&chunk).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    Ok(file.into_std().await)
}

fn refusal(error: MultipartError) -> ApiError {
    ApiError::bad_request(format!(
        "the upload was cut, or is over {} GiB: {error}",
        MAX_FILE_BYTES >> 30
    ))
}

async fn render(app: &App, session: Session, outcome: Outcome) -> PageResult {
    page(TransferPage {
        imports: app.store.imports(session.account.id).await?,
        options: outcome.options.unwrap_or_else(|| default_options(&session)),
        session,
        outcome,
    })
}

#[derive(Deserialize)]
pub struct Download {
    format: ExportFormat,
}

pub async fn download(
    State(app): State<App>,
    session: Session,
    Query(Download { format }): Query<Download>,
) -> PageResult {
    let (ending, content_type) = match format {
        ExportFormat::Jsonl => ("jsonl", "application/jsonl"),
        ExportFormat::Csv => ("csv", "text/csv; charset=utf-8"),
        ExportFormat::Listenbrainz => ("listenbrainz.jsonl", "application/jsonl"),
    };
    let name = format!("spinslip-{}-{}.{ending}", session.account.name, Utc::now().date_naive());

    let (reader, writer) = tokio::io::duplex(1 << 16);
    let writing =
        tokio::spawn(async move { export(&app.store, &session.account, format, writer).await });
    // A failure breaks the reply off, so that the browser does not take half an export for a whole.
    let verdict = writing.map(|written| match written {
        Ok(Ok(_)) => Ok(Default::default()),
        _ => Err(std::io::Error::other("the export failed")),
    });
    let body = Body::from_stream(ReaderStream::new(reader).chain(verdict.into_stream()));
    let headers = [
        (CONTENT_TYPE, content_type.to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, body).into_response())
}
