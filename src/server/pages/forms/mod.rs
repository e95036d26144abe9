//! Forms that change something. Each is done once however often it is posted, and is answered by
//! a redirect to a page that shows what came of it.

mod outcome;
mod submission;
mod upload;

use askama::Template;
use axum::Router;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::REFRESH;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

pub use self::outcome::{Notice, Outcome, Secret, Undo};
pub use self::submission::Submission;
pub use self::upload::Upload;
use super::access::Session;
use super::reply::{PageError, PageResult, bad_request, not_found, page};
use crate::server::App;
use crate::server::http::extract::{Query, small_body};
use crate::store::Progress;

pub fn routes() -> Router<App> {
    Router::new().route("/admin/working", get(still_working))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormHeader {
    pub form_key: String,
    pub form_id: String,
}

/// The route for a form. `Who` is `Session` or `OwnerSession`.
pub fn once<Who, Fields, Work>(action: fn(App, Who, Fields) -> Work) -> MethodRouter<App>
where
    Who: FromRequestParts<App, Rejection = PageError> + AsRef<Session> + Send + 'static,
    Fields: DeserializeOwned + Send + 'static,
    Work: Future<Output = PageResult<Outcome>> + Send + 'static,
{
    post(move |State(app): State<App>, who: Who, request: Request| async move {
        let body = small_body(request, &app).await?;
        let header: FormHeader = serde_urlencoded::from_bytes(&body).map_err(bad_request)?;
        let submission = Submission::new(&app, who.as_ref(), &header, &body)?;
        let fields = serde_urlencoded::from_bytes(&body).map_err(bad_request)?;
        submission.run(Box::pin(action(app, who, fields))).await
    })
}

#[derive(Template)]
#[template(path = "pages/working.html")]
struct WorkingPage {
    viewer: Session,
}

#[derive(Deserialize)]
struct Awaited {
    done: Uuid,
}

async fn still_working(
    State(app): State<App>,
    session: Session,
    Query(Awaited { done }): Query<Awaited>,
) -> PageResult {
    let gone = || {
        not_found(
            "this finished long ago, or a restart cut it short; doing it again adds nothing twice",
        )
    };
    match app.store.submission(done).await? {
        Progress::Working => {
            Ok(([(REFRESH, "2")], page(WorkingPage { viewer: session })).into_response())
        }
        Progress::Done(sealed) => {
            Ok(Outcome::open(&session.secret, done, &sealed).ok_or_else(gone)?.redirect(done))
        }
        Progress::Unknown => Err(gone()),
    }
}
