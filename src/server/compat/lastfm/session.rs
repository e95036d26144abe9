//! Signing in with an ingest token as the password, and the session key that it yields.

use serde_json::{Value, json};

use super::reply::{Code, Failure};
use crate::server::App;
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::Retryable;
use crate::server::limits::token_auth::Access;
use crate::store::{AccountName, Bearer, TokenHash, TokenSecret};

pub async fn sign_in(app: &App, parameters: &Parameters) -> Result<Value, Failure> {
    let signed_in = async {
        let key = session_key(app, parameters).await?;
        Ok((app.token_auth.authenticate(key.hash(), Access::Identify).await?, key))
    };
    match signed_in.await {
        Ok((bearer, key)) => {
            check_user_name(app, &bearer, parameters).await;
            Ok(session(&bearer.account_name, &key))
        }
        Err(refusal @ Retryable::Unauthorized(_)) => {
            Err(Failure::new(Code::SignInFailed, refusal.into()))
        }
        Err(failure) => Err(failure.into()),
    }
}

pub fn session(account: &AccountName, key: &TokenSecret) -> Value {
    json!({"session": {"name": account, "key": key.reveal(), "subscriber": 0}})
}

/// The token decides the account, and a player with another name has always got in. That may be
/// somebody else's token, and reading under that name fails, so the Players page warns of it.
async fn check_user_name(app: &App, bearer: &Bearer, parameters: &Parameters) {
    let Some(name) = parameters.get("username") else { return };
    let account = &bearer.account_name;
    let is_right = name.trim().eq_ignore_ascii_case(&account.to_string());
    if !is_right {
        let token = bearer.token_id;
        tracing::warn!(%account, %token, "a player signed in with a username that is not its token's account");
    }
    if let Err(error) = app.store.note_user_name(bearer, is_right).await {
        tracing::warn!(%error, "cannot note whether a player's username is right");
    }
}

async fn session_key(app: &App, parameters: &Parameters) -> Result<TokenSecret, Retryable> {
    if let Some(password) = parameters.get("password") {
        let token = TokenSecret::parse(password);
        return Ok(token
            .ok_or(Retryable::Unauthorized("the password must be an ingest token"))?
            .session_key());
    }
    let refusal = Retryable::Unauthorized(
        "sign in with an ingest token as the password; the hashed form, authToken, needs the \
         account's name and a token created with --legacy-auth",
    );
    let (Some(username), Some(auth_token)) =
        (parameters.get("username"), parameters.get("authToken"))
    else {
        return Err(refusal);
    };
    let Ok(account) = AccountName::try_from(username.to_ascii_lowercase()) else {
        return Err(refusal);
    };
    let digests = app.store.legacy_digests(&account).await?;
    digests.iter().find_map(|digest| digest.sign_in(username, auth_token)).ok_or(refusal)
}

/// The session key in `sk`. The ingest token itself serves as one too.
pub fn presented_key(parameters: &Parameters) -> Result<TokenHash, Retryable> {
    let key = parameters
        .get("sk")
        .and_then(|key| TokenSecret::parse_session_key(key).or(TokenSecret::parse(key)));
    let refusal = Retryable::Unauthorized("the session key is missing or no good; sign in again");
    Ok(key.ok_or(refusal)?.hash())
}
