//! Setting and changing one's own password.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;

use super::passwords::MIN_CHARS;
use super::session::Session;
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageError, PageResult, bad_request, page};
use crate::store::{Identity, Login, Membership};
use crate::words::sentence;

#[derive(Template)]
#[template(path = "pages/setup/password.html")]
struct PasswordPage {
    viewer: Session,
    own: Membership,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    #[serde(default)]
    current: String,
    password: String,
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    page(PasswordPage { own: own_login(&app, &session).await?, viewer: session, problem: None })
}

pub async fn change(app: App, session: Session, change: Change) -> PageResult<Outcome> {
    let own = own_login(&app, &session).await?;
    match set(&app, &session, &own, change).await {
        Ok(()) => {
            let text = format!(
                "Saved. Sign in as “{}” with this password. Your other browsers are signed out.",
                own.name
            );
            Ok(Notice::new(text).on(session.link("home")))
        }
        Err(error) => {
            let problem = Some(sentence(error.message()));
            Err(PageError::Refused(
                error,
                PasswordPage { viewer: session, own, problem }.to_string(),
            ))
        }
    }
}

/// A session that began with a link needs no current password, so a forgotten one can be replaced.
async fn set(
    app: &App,
    session: &Session,
    own: &Membership,
    change: Change,
) -> Result<(), ApiError> {
    if session.identity.login().is_some()
        && app.passwords.check(&app.store, &own.name, &change.current).await?.is_none()
    {
        return Err(ApiError::new(StatusCode::FORBIDDEN, "your current password is not that"));
    }
    let password_hash = app.passwords.hash_new(&change.password).await?;
    let login = Login { account_id: own.account_id, password_hash };
    let is_owner = matches!(session.identity, Identity::Owner { .. });
    if !app.store.set_password(&login, is_owner, &session.secret).await? {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            "somebody else now signs in under this name",
        ));
    }
    app.passwords.forgive(&own.name);
    Ok(())
}

/// An owner who has no password yet gets one under the name of the account that is open.
async fn own_login(app: &App, session: &Session) -> PageResult<Membership> {
    let mut all = app.store.memberships().await?;
    let owners = all.iter().find(|it| it.is_owner).map(|it| it.account_id);
    let own = session.identity.login().or(owners).unwrap_or(session.account.id);
    let is_free = |it: &Membership| !it.is_member && it.invited_until.is_none();
    all.retain(|it| {
        it.account_id == own && (session.identity == Identity::Member(own) || is_free(it))
    });
    all.pop().ok_or_else(|| {
        bad_request("this account is a member's; switch to your own to set your password")
    })
}
