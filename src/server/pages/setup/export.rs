//! Downloading an export.

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use tokio_util::io::ReaderStream;

use crate::server::App;
use crate::server::connection::MayBePaused;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::transfer::{ExportFormat, export};

#[derive(Deserialize)]
pub struct Download {
    format: ExportFormat,
}

pub async fn download(
    State(app): State<App>,
    session: Session,
    Query(Download { format }): Query<Download>,
) -> impl IntoResponse {
    let (ending, content_type) = match format {
        ExportFormat::Jsonl => ("jsonl", "application/jsonl"),
        ExportFormat::Csv => ("csv", "text/csv; charset=utf-8"),
        ExportFormat::Listenbrainz => ("listenbrainz.jsonl", "application/jsonl"),
        ExportFormat::ListenbrainzZip => ("listenbrainz.zip", "application/zip"),
    };
    let name =
        format!("spinslip-{}-{}.{ending}", session.account.name, session.day_of(session.now));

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
    (Extension(MayBePaused), headers, body)
}
