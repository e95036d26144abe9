//! Turns any error that a browser would show as JSON into a page, whichever layer it came from.

use askama::Template;
use axum::extract::{MatchedPath, Request};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};

use super::SECURITY_HEADERS;
use super::access::NO_SUCH_ACCOUNT;
use super::link::Link;
use crate::server::card::key::card_name;
use crate::server::http::credentials::is_from_a_player;
use crate::server::http::error::{accepts_html, take_message};
use crate::words::sentence;

/// These begin the messages of the libraries that read a URL.
const JARGON: [&str; 2] = ["Failed to deserialize query string: ", "Invalid URL: "];

#[derive(Template)]
#[template(path = "pages/error.html")]
struct ErrorPage {
    assets: String,
    heading: &'static str,
    message: String,
    home: Option<Link>,
}

pub async fn in_place_of_json(request: Request, next: Next) -> Response {
    let uri = wants_a_page(&request).then(|| request.uri().clone());
    let is_routed = request.extensions().get::<MatchedPath>().is_some();
    let mut response = next.run(request).await;
    let Some(uri) = uri else { return response };
    let Some(message) = take_message(&mut response) else { return response };
    let (head, _) = response.into_parts();
    let page = ErrorPage::new(&uri, is_routed, head.status, &message).to_string();
    (head, SECURITY_HEADERS, Html(page)).into_response()
}

/// A card may be inside another site, so it has errors of its own.
fn wants_a_page(request: &Request) -> bool {
    let (path, headers) = (request.uri().path(), request.headers());
    if path.starts_with("/admin/") {
        return !path.starts_with("/admin/v1") && !is_from_a_player(headers);
    }
    request.method() == Method::GET
        && (path.starts_with("/u/") || request.extensions().get::<MatchedPath>().is_none())
        && accepts_html(headers)
        && card_name(request).is_none()
}

impl ErrorPage {
    fn new(uri: &Uri, is_routed: bool, status: StatusCode, message: &str) -> Self {
        let root = "../".repeat(uri.path().matches('/').count().saturating_sub(1));
        let (assets, home) = match *uri.path().split('/').collect::<Vec<_>>() {
            ["", "admin", ..] => {
                let folder = root.strip_prefix("../").unwrap_or_default().to_owned();
                let home =
                    Link::to(format!("{folder}home")).with_query(uri.query().unwrap_or_default());
                let home = home.keeping(|name| name == "account" && message != NO_SUCH_ACCOUNT);
                (folder, Some(home))
            }
            ["", "u", account, _] => (root, Some(Link::to(format!("../{account}")))),
            _ => (root, None),
        };
        let is_bad_address = JARGON.iter().any(|start| message.starts_with(start));
        let (heading, message) = match status.as_u16() {
            400 if is_bad_address => {
                ("That did not work", "part of this page's address is missing or mistyped")
            }
            404 | 405 if is_bad_address || !is_routed || status == 405 => {
                ("Not here", "there is no page at this address")
            }
            404 => ("Not here", message),
            429 => ("Please wait", message),
            500.. => ("Busy just now", message),
            _ => ("That did not work", message),
        };
        Self { assets, heading, message: sentence(message), home }
    }
}
