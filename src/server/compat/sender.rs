//! Authenticating a player that submits plays.

use std::time::Duration;

use tokio::time::sleep;

use crate::server::AppState;
use crate::server::http::error::Retryable;
use crate::server::limits::body_budget::{Holder, Reservation};
use crate::server::limits::token_auth::Access;
use crate::store::{Bearer, TokenHash};

/// Several players lose a play that is refused, and cmusfm replays its backlog at full speed. So a
/// request that is over the rate waits for its turn, if that comes this soon.
const MAX_WAIT_FOR_RATE: Duration = Duration::from_secs(1);

/// The request counts against its account's body budget before it waits for the database, so that
/// one account's flood cannot queue without bound.
pub async fn authenticate_sender(
    app: &AppState,
    token: TokenHash,
) -> Result<(Bearer, Reservation<'_>), Retryable> {
    let account = app.token_auth.verify_cached(token).await?.account_id;
    let reservation = app.body_budget.reserve(Holder::Account(account)).await?;
    let bearer = app.token_auth.verify(token, Access::Send).await?;
    match app.token_auth.check_rate(&bearer) {
        Err(Retryable::RateLimited { retry_after }) if retry_after <= MAX_WAIT_FOR_RATE => {
            sleep(retry_after).await;
            app.token_auth.check_rate(&bearer)?;
        }
        checked => checked?,
    }
    Ok((bearer, reservation))
}
