//! Creating, rotating and revoking ingest tokens.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::server::App;
use crate::store::{Grace, Label, NewToken, Scope, Token, TokenRequest};

#[derive(Template)]
#[template(path = "pages/tokens.html")]
struct TokensPage {
    session: Session,
    tokens: Vec<Token>,
    new_token: Option<NewToken>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Create { label: Label, scope: Option<ScopeChoice>, legacy_auth: Option<String> },
    Rotate { id: Uuid },
    Revoke { id: Uuid },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeChoice {
    Both,
    Send,
    Read,
}

impl ScopeChoice {
    fn scope(self) -> Option<Scope> {
        match self {
            Self::Both => None,
            Self::Send => Some(Scope::Send),
            Self::Read => Some(Scope::Read),
        }
    }
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    render(&app, session, None).await
}

/// A new secret is shown in the reply itself, since a redirect would have to put it in a URL.
pub async fn act(
    State(app): State<App>,
    CheckedForm(session, action): CheckedForm<Action>,
) -> PageResult {
    let account = session.account.id;
    let new_token = match action {
        Action::Create { label, scope, legacy_auth } => {
            let scope = scope.and_then(ScopeChoice::scope);
            let request =
                TokenRequest { label: Some(label), scope, legacy_auth: legacy_auth.is_some() };
            app.store.create_token(account, request).await?
        }
        Action::Rotate { id } => app.store.rotate_token(account, id, Grace::default()).await?,
        Action::Revoke { id } => {
            app.store.revoke_token(account, id).await?;
            return session.redirect("tokens", &[]);
        }
    };
    render(&app, session, Some(new_token)).await
}

async fn render(app: &App, session: Session, new_token: Option<NewToken>) -> PageResult {
    page(TokensPage {
        tokens: app.store.tokens(session.account.id).await?.tokens,
        session,
        new_token,
    })
}
