//! Gathering what a card shows.

use chrono::Utc;

use super::covers::{CoversAs, covers_of};
use crate::card::Card;
use crate::server::AppState;
use crate::server::http::error::ApiError;
use crate::store::{Account, AccountName, StoreError};

/// One reply for a private account and an unknown one, so that it does not tell which exist.
pub async fn public_account(app: &AppState, name: &AccountName) -> Result<Account, ApiError> {
    account_if(app, name, |account| account.public).await
}

pub async fn account_if(
    app: &AppState,
    name: &AccountName,
    is_public: fn(&Account) -> bool,
) -> Result<Account, ApiError> {
    match app.store.account(name).await {
        Ok(account) if is_public(&account) => Ok(account),
        Ok(_) | Err(StoreError::NotFound(_)) => {
            Err(ApiError::not_found("there is no public account of that name"))
        }
        Err(error) => Err(error.into()),
    }
}

pub async fn load_card(
    app: &AppState,
    name: &AccountName,
    limit: u32,
    covers_as: CoversAs,
) -> Result<(Account, Card), ApiError> {
    let account = public_account(app, name).await?;
    let now_playing = app.store.now_playing(account.id).await?;
    let now = Utc::now();
    let plays = app.store.recent_listens(account.id, now, limit).await?;

    let is_playing_stored =
        now_playing.as_ref().zip(plays.first()).is_some_and(|(it, newest)| it.is_stored_as(newest));
    let now_playing = now_playing.map(|playing| playing.track);
    let tracks = now_playing.iter().chain(plays.iter().map(|play| &play.track));
    let covers = covers_of(app, &account, &tracks.collect::<Vec<_>>(), covers_as).await?;
    let card = Card {
        account: name.to_string(),
        covers,
        now_playing,
        plays,
        is_playing_stored,
        now,
        time_zone: account.time_zone.0,
    };
    Ok((account, card))
}
