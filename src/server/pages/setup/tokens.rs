//! Creating, rotating and revoking ingest tokens.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Secret};
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::store::{Grace, Label, NewToken, OUTCOME_LIFETIME, Scope, Token, TokenRequest};

#[derive(Template)]
#[template(path = "pages/setup/tokens.html")]
struct TokensPage {
    viewer: Session,
    tokens: Vec<Token>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Create { label: Label, scope: Option<ScopeChoice>, legacy_auth: Option<String> },
    Rotate { id: Uuid, grace_seconds: Option<String> },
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
    page(TokensPage { tokens: app.store.tokens(session.account.id).await?.tokens, viewer: session })
}

pub async fn act(app: App, session: Session, action: Action) -> PageResult<Outcome> {
    let account = session.account.id;
    let notice = match action {
        Action::Create { label, scope, legacy_auth } => {
            let scope = scope.and_then(ScopeChoice::scope);
            let request =
                TokenRequest { label: Some(label), scope, legacy_auth: legacy_auth.is_some() };
            reveal(&app.store.create_token(account, request).await?)
        }
        Action::Rotate { id, grace_seconds } => {
            let seconds = grace_seconds.map_or(0, |text| text.parse().unwrap_or(-1));
            let grace = Grace::try_from(seconds).map_err(bad_request)?;
            reveal(&app.store.rotate_token(account, id, grace).await?)
        }
        Action::Revoke { id } => {
            app.store.revoke_token(account, id).await?;
            Notice::new("That token no longer works.")
        }
    };
    Ok(notice.on(session.link("tokens")))
}

fn reveal(NewToken { label, scope, token, .. }: &NewToken) -> Notice {
    let (label, scope, minutes) =
        (label.as_str(), Scope::describe(*scope), OUTCOME_LIFETIME.num_minutes());
    Notice {
        secret: Some(Secret { label: "New token".to_owned(), text: token.reveal().to_owned() }),
        ..Notice::new(format!(
            "The new token for “{label}” ({scope}). Copy it now: after {minutes} minutes it cannot be shown again."
        ))
    }
}
