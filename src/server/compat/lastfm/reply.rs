//! Replies, written once in Last.fm's JSON shape, from which its XML follows mechanically.

use askama::filters::{Html as Markup, escape};
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::card::printable;
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::{ApiError, Retryable};
use crate::store::StoreError;

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Xml,
}

/// Pano Scrobbler drops a whole queued batch on 6 or 7, so no play ever gets those.
#[derive(Clone, Copy)]
pub enum Code {
    NoSuchMethod = 3,
    SignInFailed = 4,
    BadParameter = 6,
    OperationFailed = 8,
    BadSession = 9,
    NotApproved = 14,
    TokenExpired = 15,
    /// Rate limiting uses this code too, since some clients drop their plays on code 29.
    Temporary = 16,
    SignInRequired = 17,
}

pub struct Failure {
    code: Code,
    error: ApiError,
}

impl Failure {
    pub fn new(code: Code, error: ApiError) -> Self {
        Self { code, error }
    }

    pub fn reply(self, format: Format) -> Response {
        let (code, message) = (self.code as u8, self.error.message());
        let body = match format {
            Format::Json => {
                let retry_code =
                    if self.error.is_retryable() { 503 } else { self.error.status().as_u16() };
                Json(json!({"error": code, "message": message, "code": retry_code})).into_response()
            }
            Format::Xml => xml("failed", &json!({"error": {"code": code, "#text": message}})),
        };
        self.error.reply_with(body)
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let code = match error.status() {
            StatusCode::UNAUTHORIZED => Code::BadSession,
            StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND => Code::BadParameter,
            _ if error.is_retryable() => Code::Temporary,
            _ => Code::OperationFailed,
        };
        Self { code, error }
    }
}

impl From<Retryable> for Failure {
    fn from(failure: Retryable) -> Self {
        ApiError::from(failure).into()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Retryable::from(error).into()
    }
}

impl Format {
    pub fn asked_for(parameters: &Parameters) -> Self {
        match parameters.get("format") {
            Some(format) if format.eq_ignore_ascii_case("json") => Self::Json,
            _ => Self::Xml,
        }
    }

    pub fn success(self, content: &Value) -> Response {
        match self {
            Self::Json => Json(content).into_response(),
            Self::Xml => xml("ok", content),
        }
    }
}

fn xml(status: &str, content: &Value) -> Response {
    let mut root = content.clone();
    root["@attr"] = json!({"status": status});
    let document = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", element("lfm", &root));
    ([(CONTENT_TYPE, "text/xml; charset=utf-8")], document).into_response()
}

/// A list repeats its element. An object with `#text` has that as its content and its other keys
/// as attributes; any other has `@attr` as attributes and its other keys as children.
fn element(name: &str, value: &Value) -> String {
    let (attributes, content) = match value {
        Value::Array(items) => return items.iter().map(|item| element(name, item)).collect(),
        Value::Object(fields) if fields.contains_key("#text") => {
            (Some(fields), text(&value["#text"]))
        }
        Value::Object(fields) => {
            let mut children: Vec<_> = fields.iter().filter(|(key, _)| *key != "@attr").collect();
            // pylast takes a track's first `name` for its title, and the second for its artist's.
            children.sort_by_key(|(key, _)| *key != "name");
            let children = children.into_iter();
            (value["@attr"].as_object(), children.map(|(key, child)| element(key, child)).collect())
        }
        scalar => (None, text(scalar)),
    };
    let attributes = attributes.into_iter().flatten().filter(|(key, _)| *key != "#text");
    let attributes: String =
        attributes.map(|(key, value)| format!(" {key}=\"{}\"", text(value))).collect();
    format!("<{name}{attributes}>{content}</{name}>")
}

fn text(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), printable);
    let Ok(escaped) = escape(text, Markup);
    escaped.to_string()
}
