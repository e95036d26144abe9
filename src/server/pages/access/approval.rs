//! Approving a Last.fm player that signs in through the browser.
//!
//! Anybody can send a link to this page, so it says who would get access, and changes nothing
//! until its form is posted.

use askama::Template;
use axum::extract::{RawQuery, State};
use axum::http::header::{REFERER, REFRESH};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use url::Url;

use super::Session;
use crate::server::App;
use crate::server::http::extract::{Query, given};
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageError, PageResult, bad_request, page};
use crate::store::{Label, RequestToken, Scope};

/// A desktop player brings its request token. A web one brings the address to send one to.
#[derive(Deserialize)]
pub struct Request {
    token: Option<String>,
    cb: Option<String>,
}

#[derive(Deserialize)]
pub struct Decision {
    #[serde(flatten)]
    request: Request,
    label: Label,
    only_send: Option<String>,
}

#[derive(Template)]
#[template(path = "pages/approval/ask.html")]
struct AskingPage {
    viewer: Session,
    token: Option<String>,
    callback: Option<Url>,
}

#[derive(Template)]
#[template(path = "pages/approval/approved.html")]
struct ApprovedPage {
    viewer: Session,
    onward: Option<Url>,
}

#[derive(Template)]
#[template(path = "pages/approval/arriving.html")]
struct ArrivingPage {
    root: &'static str,
    onward: String,
}

impl Request {
    fn token(&self) -> PageResult<Option<RequestToken>> {
        let Some(text) = given(&self.token) else { return Ok(None) };
        match RequestToken::parse(text) {
            None => Err(bad_request(
                "that link is cut short, or the player asked another server; give it this \
                 server's API URL too, and start again there",
            )),
            Some(token) if token.has_expired() => {
                Err(bad_request("that link has expired; start again in the player"))
            }
            token => Ok(token),
        }
    }

    fn callback(&self) -> PageResult<Option<Url>> {
        let Some(text) = given(&self.cb) else { return Ok(None) };
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Some)
            .ok_or_else(|| bad_request("the player's address must start with http or https"))
    }

    fn check(&self) -> PageResult<(Option<RequestToken>, Option<Url>)> {
        match (self.token()?, self.callback()?) {
            (None, None) => {
                Err(bad_request("start in the player, which gives you a link to this page"))
            }
            checked => Ok(checked),
        }
    }
}

/// This is the address that players know.
pub async fn arrive(uri: Uri, headers: HeaderMap) -> PageResult {
    let root = if uri.path().ends_with('/') { "../../" } else { "../" };
    let link = Link::to(format!("{root}admin/approve")).with_query(uri.query().unwrap_or_default());
    let onward = link.keeping(|name| ["token", "cb"].contains(&name)).to_string();
    // A browser holds the session's cookie back from a redirect that began on another site.
    if headers.contains_key(REFERER) || headers.get("sec-fetch-site").is_some_and(|it| it != "none")
    {
        return Ok(([(REFRESH, format!("0; url={onward}"))], page(ArrivingPage { root, onward }))
            .into_response());
    }
    Ok(Redirect::to(&onward).into_response())
}

pub async fn show(
    State(app): State<App>,
    session: PageResult<Session>,
    RawQuery(query): RawQuery,
    Query(request): Query<Request>,
) -> PageResult {
    let viewer = match session {
        Err(PageError::SignedOut) => {
            let back = Link::to("approve").with_query(&query.unwrap_or_default());
            return Ok(
                Redirect::to(&Link::to("sign-in").with("back", back).to_string()).into_response()
            );
        }
        session => session?,
    };
    let (token, callback) = request.check()?;
    let Some(token) = token else { return page(AskingPage { viewer, token: None, callback }) };
    match app.store.approval(&token).await? {
        // Whoever holds the token gets access, whatever address comes with it.
        None => page(AskingPage { viewer, token: Some(token.reveal()), callback: None }),
        Some(approval) if approval.account_id != viewer.account.id => Err(approved_already()),
        Some(approval) => {
            // Only the page that follows the form leads on, so that no link can send the token elsewhere.
            let is_just_approved = !viewer.notices.is_empty() && !approval.is_spent;
            let mut onward = callback.filter(|_| is_just_approved);
            onward
                .iter_mut()
                .for_each(|url| _ = url.query_pairs_mut().append_pair("token", &token.reveal()));
            // The pages' policy lets no form redirect to another site.
            let refresh = onward.as_ref().map(|url| [(REFRESH, format!("0; url={url}"))]);
            Ok((refresh, page(ApprovedPage { viewer, onward })).into_response())
        }
    }
}

pub async fn approve(app: App, session: Session, decision: Decision) -> PageResult<Outcome> {
    let Decision { request, label, only_send } = decision;
    let (token, callback) = match request.check()? {
        (Some(token), _) => (token, None),
        (None, callback) => (RequestToken::issue(), callback),
    };
    if !app
        .store
        .approve(&token, session.account.id, &label, only_send.map(|_| Scope::Send))
        .await?
    {
        return Err(approved_already());
    }
    let link = session.link("approve").with("token", token.reveal());
    let link = link.with("cb", callback.map(String::from).unwrap_or_default());
    Ok(Notice::new(format!("“{}” is approved.", label.as_str())).on(link))
}

fn approved_already() -> PageError {
    bad_request(
        "that link has been approved already; to approve it anew, start again in the player",
    )
}
