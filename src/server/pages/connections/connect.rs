//! The form that makes a connection, or signs it in again.

use askama::Template;
use axum::extract::{Request, State};
use futures_util::FutureExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::{apple_music, author, lastfm};
use crate::connections::{ConnectionRequest, Credential, Draft, SetupError, fields_of};
use crate::model::{Direction, Service};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{Query, small_body};
use crate::server::pages::access::Session;
use crate::server::pages::forms::{FormHeader, Notice, Outcome, Submission};
use crate::server::pages::link::Parameters;
use crate::server::pages::reply::{PageError, PageResult, bad_request, page};
use crate::words::sentence;

/// A connection to sign in again, or else the kind of a new one.
#[derive(Deserialize)]
pub struct Which {
    id: Option<Uuid>,
    kind: Option<Service>,
    direction: Option<Direction>,
}

#[derive(Template)]
#[template(path = "pages/connections/connect.html")]
struct ConnectPage<'a> {
    viewer: &'a Session,
    form: &'a ConnectForm,
    problem: Option<String>,
}

struct ConnectForm {
    id: Option<Uuid>,
    kind: Service,
    direction: Direction,
    /// It is empty for the service's own.
    url: String,
    /// What was typed and is no secret, to be shown again beside what is wrong.
    typed: Credential,
}

impl ConnectForm {
    async fn new(app: &App, session: &Session, which: Which) -> PageResult<Self> {
        let (kind, direction, url) = match (which.id, which.kind) {
            (Some(id), _) => {
                let it = app.store.connection(session.account.id, id).await?;
                (it.kind, it.direction, Some(it.url).filter(|url| url != it.kind.default_url()))
            }
            (None, kind) => {
                let kind = kind.unwrap_or(Service::Listenbrainz);
                let direction = which.direction.filter(|it| kind.directions().contains(it));
                (kind, direction.unwrap_or(kind.directions()[0]), None)
            }
        };
        Ok(Self {
            id: which.id,
            kind,
            direction,
            url: url.unwrap_or_default(),
            typed: Credential::default(),
        })
    }

    fn read(&mut self, fields: &Parameters) -> ConnectionRequest {
        let mut credential = Credential::default();
        for field in fields_of(self.kind) {
            let Some(value) = fields.get(field.name) else { continue };
            credential.set(field.name, value);
            self.typed.set(field.name, if field.is_secret { "" } else { value });
        }
        fields.get("url").unwrap_or_default().clone_into(&mut self.url);
        let (kind, direction, url) =
            (Some(self.kind), Some(self.direction), Some(self.url.clone()));
        ConnectionRequest { kind, direction, url, every_seconds: None, credential }
    }

    fn again(&self, viewer: &Session, error: SetupError) -> PageError {
        let error = ApiError::from(error);
        let page = ConnectPage { viewer, form: self, problem: Some(sentence(error.message())) };
        PageError::Refused(error, page.to_string())
    }
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(which): Query<Which>,
) -> PageResult {
    let form = ConnectForm::new(&app, &session, which).await?;
    page(ConnectPage { viewer: &session, form: &form, problem: None })
}

/// Apple and Last.fm ask the listener first, so for those this stores nothing and shows the next step.
pub async fn begin(
    State(app): State<App>,
    session: Session,
    Query(which): Query<Which>,
    request: Request,
) -> PageResult {
    let body = small_body(request, &app).await?;
    let header: FormHeader = serde_urlencoded::from_bytes(&body).map_err(bad_request)?;
    let submission = Submission::new(&app, &session, &header, &body)?;
    let mut form = ConnectForm::new(&app, &session, which).await?;
    let request = form.read(&serde_urlencoded::from_bytes(&body).map_err(bad_request)?);
    let draft =
        app.connector.draft(&session.account, form.id, request, author(&app, &session)).await;
    let draft = draft.map_err(|error| form.again(&session, error))?;
    let next_step = match draft.kind {
        Service::AppleMusic => apple_music::ask(&app, &session, &draft),
        Service::Lastfm if draft.needs_approval => lastfm::ask(&app, &session, &draft).await,
        _ => {
            let work = async move {
                connect(&app, &session, draft).await.map_err(|it| form.again(&session, it))
            };
            return submission.run(work.boxed()).await;
        }
    };
    next_step.map_err(|error| form.again(&session, error))
}

pub async fn connect(app: &App, session: &Session, draft: Draft) -> Result<Outcome, SetupError> {
    let is_new = draft.id.is_none();
    let connection = app.connector.connect(&session.account, draft).await?;
    let name = connection.name();
    let text = match (is_new, connection.direction) {
        (false, _) => format!("{name} is signed in again."),
        (true, Direction::In) => {
            format!("{name} is connected. What you play from now on will be fetched.")
        }
        (true, Direction::Out) => {
            format!("{name} is connected. What you play from now on will be passed on.")
        }
    };
    Ok(Notice::new(text).on(session.link("connections")))
}

/// A step opens only for the session that began it, in the account that it began in.
pub fn seal_step(
    app: &App,
    session: &Session,
    step: &impl serde::Serialize,
) -> Result<String, SetupError> {
    app.connector.seal_step(&step_context(session), step)
}

pub fn open_step<T: DeserializeOwned>(app: &App, session: &Session, sealed: &str) -> PageResult<T> {
    let step = app.connector.open_step(&step_context(session), sealed);
    step.ok_or_else(|| {
        bad_request("that sign-in began over an hour ago; start again on the Connections page")
    })
}

fn step_context(session: &Session) -> String {
    format!("{} {}", session.secret, session.account.name)
}
