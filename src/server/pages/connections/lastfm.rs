//! The step in which the listener allows access at Last.fm.

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::connect::{connect, open_step, seal_step};
use crate::connections::{Approval, Draft, SetupError};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::pages::access::Session;
use crate::server::pages::forms::Outcome;
use crate::server::pages::reply::{PageError, PageResult};
use crate::words::sentence;

#[derive(Template)]
#[template(path = "pages/connections/lastfm.html")]
struct ApprovalPage<'a> {
    viewer: &'a Session,
    approval: &'a Approval,
    step: &'a str,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct Form {
    step: String,
}

pub async fn ask(app: &App, viewer: &Session, draft: &Draft) -> Result<Response, SetupError> {
    let approval = &draft.begin_approval().await?;
    let step = &seal_step(app, viewer, &(draft, approval))?;
    Ok(Html(ApprovalPage { viewer, approval, step, problem: None }.to_string()).into_response())
}

pub async fn finish(app: App, session: Session, Form { step }: Form) -> PageResult<Outcome> {
    let (mut draft, approval): (Draft, Approval) = open_step(&app, &session, &step)?;
    if draft.finish_approval(&approval).await.map_err(ApiError::from)? {
        return Ok(connect(&app, &session, draft).await.map_err(ApiError::from)?);
    }
    let error = ApiError::bad_request("access has not been allowed yet; do step 1 first");
    let problem = Some(sentence(error.message()));
    let page = ApprovalPage { viewer: &session, approval: &approval, step: &step, problem };
    Err(PageError::Refused(error, page.to_string()))
}
