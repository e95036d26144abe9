//! Gives a browser a quiet card in place of an error in JSON, whichever layer that came from.

use axum::extract::{Query, Request};
use axum::http::header::REFRESH;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};

use super::key::card_name;
use super::live::RECHECK_HIDDEN_AFTER;
use super::reply::{POLICY, setting};
use crate::card::{Content, Look};
use crate::server::http::error::{accepts_html, take_message};
use crate::words::sentence;

const RETRY_BUSY_AFTER_SECONDS: u64 = 5;

pub async fn in_place_of_json(request: Request, next: Next) -> Response {
    if !(matches!(card_name(&request), Some("now" | "top")) && accepts_html(request.headers())) {
        return next.run(request).await;
    }
    let (uri, setting) = (request.uri().clone(), setting(request.headers()));
    let mut response = next.run(request).await;
    let Some(message) = take_message(&mut response) else { return response };
    let (head, _) = response.into_parts();
    let (title, explanation, retry_after) = match head.status {
        StatusCode::BAD_REQUEST => ("This card’s address is wrong", sentence(&message), None),
        StatusCode::NOT_FOUND => {
            ("Nothing to show", String::new(), Some(RECHECK_HIDDEN_AFTER.as_secs()))
        }
        _ => ("Back in a moment", String::new(), Some(RETRY_BUSY_AFTER_SECONDS)),
    };
    let mut look = look_in(&uri).unwrap_or_default();
    if head.status == StatusCode::BAD_REQUEST {
        // One line has no room for the explanation.
        look.layout = Look::default().layout;
    }
    let page = Content::notice(title, title, &explanation, look).to_html(setting);
    let refresh = retry_after.map(|seconds| [(REFRESH, seconds)]);
    (head, [POLICY], refresh, Html(page)).into_response()
}

/// Whatever look a card of recent listens may have, a chart may have too.
fn look_in(uri: &Uri) -> Option<Look> {
    Look::of_top(&Query::try_from_uri(uri).ok()?.0, &Query::try_from_uri(uri).ok()?.0).ok()
}
