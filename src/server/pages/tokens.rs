//! Creating, rotating and revoking ingest tokens.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::visit::{Posted, Visit};
use crate::server::App;
use crate::store::{Grace, Label, NewToken, Token, TokenRequest};

#[derive(Template)]
#[template(path = "pages/tokens.html")]
struct TokensPage {
    visit: Visit,
    tokens: Vec<Token>,
    new_token: Option<NewToken>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Create { label: Label, legacy_auth: Option<String> },
    Rotate { id: Uuid },
    Revoke { id: Uuid },
}

pub async fn show(State(app): State<App>, visit: Visit) -> PageResult {
    render(&app, visit, None).await
}

/// A new secret is shown in the reply itself, since a redirect would have to put it in a URL.
pub async fn act(State(app): State<App>, Posted(visit, action): Posted<Action>) -> PageResult {
    let account = visit.account.id;
    let new_token = match action {
        Action::Create { label, legacy_auth } => {
            let request = TokenRequest { label: Some(label), legacy_auth: legacy_auth.is_some() };
            app.store.create_token(account, request).await?
        }
        Action::Rotate { id } => app.store.rotate_token(account, id, Grace::default()).await?,
        Action::Revoke { id } => {
            app.store.revoke_token(account, id).await?;
            return visit.redirect("tokens", &[]);
        }
    };
    render(&app, visit, Some(new_token)).await
}

async fn render(app: &App, visit: Visit, new_token: Option<NewToken>) -> PageResult {
    page(TokensPage { tokens: app.store.tokens(visit.account.id).await?.tokens, visit, new_token })
}
