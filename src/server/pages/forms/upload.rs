//! Receiving a form that has files.

use std::collections::HashMap;
use std::fs::File;

use axum::body::Body;
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tower_http::timeout::TimeoutBody;

use super::{FormHeader, Submission};
use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::pages::access::Session;
use crate::server::pages::reply::{PageResult, bad_request};

const MAX_FILES: usize = 200;
const MAX_FIELDS: usize = 20;
const MAX_FIELD_BYTES: usize = 200;

#[derive(Default)]
pub struct Upload {
    fields: HashMap<String, String>,
    /// Each with its name, in a temporary file.
    pub files: Vec<(String, File)>,
}

impl Upload {
    /// The route's body limit bounds the files, and `limit` says it in words.
    pub async fn receive(
        app: &App,
        session: &Session,
        request: Request,
        limit: &str,
    ) -> PageResult<(Self, Submission)> {
        let refusal = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                ApiError::bad_request(format!("the upload is over {limit}"))
            }
            _ => ApiError::bad_request("the upload was cut off; try again"),
        };
        let request =
            request.map(|body| Body::new(TimeoutBody::new(app.settings.stall_timeout, body)));
        let mut form = Multipart::from_request(request, &()).await.map_err(bad_request)?;
        let (mut upload, mut contents) = (Self::default(), Sha256::new());
        while let Some(mut field) = form.next_field().await.map_err(refusal)? {
            let name = field.file_name().or(field.name()).unwrap_or_default().to_owned();
            contents.update(format!("\0{name}\0"));
            if field.file_name().is_some() && upload.files.len() == MAX_FILES {
                return Err(bad_request(format!(
                    "upload at most {MAX_FILES} files at once, or their zip"
                )));
            } else if upload.fields.len() == MAX_FIELDS {
                return Err(bad_request("the form has too many fields"));
            } else if field.file_name().is_some() {
                session.check_form_key(upload.field("form_key"))?;
                let file = keep(&mut field, &mut contents, refusal).await?;
                upload.files.extend((!name.is_empty()).then_some((name, file)));
            } else {
                let text = text(&mut field).await.map_err(refusal)?;
                contents.update(&text);
                upload.fields.insert(name, text);
            }
        }
        let [form_key, form_id] = ["form_key", "form_id"].map(|name| upload.field(name).to_owned());
        let submission =
            Submission::new(app, session, &FormHeader { form_key, form_id }, &contents.finalize())?;
        if upload.files.is_empty() {
            return Err(bad_request("choose a file first"));
        }
        Ok((upload, submission))
    }

    /// It is empty if it was not sent.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }
}

async fn text(field: &mut Field<'_>) -> Result<String, MultipartError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = field.chunk().await? {
        bytes.extend(chunk.iter().take(MAX_FIELD_BYTES - bytes.len()));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

async fn keep(
    field: &mut Field<'_>,
    contents: &mut Sha256,
    refusal: impl Fn(MultipartError) -> ApiError,
) -> Result<File, ApiError> {
    let no_room = |error: std::io::Error| {
        tracing::warn!(%error, "cannot keep an upload");
        Retryable::Unavailable("the server cannot keep the upload; is its temporary folder full?")
    };
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(no_room)?);
    while let Some(chunk) = field.chunk().await.map_err(&refusal)? {
        contents.update(&chunk);
        file.write_all(&chunk).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    file.rewind().await.map_err(no_room)?;
    Ok(file.into_std().await)
}
