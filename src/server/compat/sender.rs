//! Authenticating a player that submits plays.

use crate::server::AppState;
use crate::server::http::error::Retryable;
use crate::server::limits::body_budget::{Holder, Reservation};
use crate::server::limits::token_auth::Access;
use crate::store::{Bearer, TokenHash};

/// The request counts against its account's body budget before it waits for the database, so that
/// one account's flood cannot queue without bound.
pub async fn authenticate_sender(
    app: &AppState,
    token: TokenHash,
) -> Result<(Bearer, Reservation<'_>), Retryable> {
    let account = app.token_auth.verify_cached(token).await?.account_id;
    let reservation = app.body_budget.reserve(Holder::Account(account))?;
    Ok((app.token_auth.authenticate(token, Access::Send).await?, reservation))
}
