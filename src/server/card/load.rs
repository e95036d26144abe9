//! Gathering what a card shows.

use chrono::Utc;

use super::cache::CardOwner;
use crate::card::{Card, Cover};
use crate::jobs::covers::ready_covers;
use crate::server::AppState;
use crate::server::http::error::ApiError;
use crate::store::{Account, AccountName, StoreError};

/// One reply for a private account and an unknown one, so that it does not tell which exist.
pub async fn public_account(app: &AppState, name: &AccountName) -> Result<Account, ApiError> {
    match app.store.account(name).await {
        Ok(account) if account.public => Ok(account),
        Ok(_) | Err(StoreError::NotFound(_)) => {
            Err(ApiError::not_found("there is no public account of that name"))
        }
        Err(error) => Err(error.into()),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CoversAs {
    Links,
    Images,
}

pub async fn load_card(
    app: &AppState,
    name: &AccountName,
    limit: u32,
    covers_as: CoversAs,
) -> Result<(CardOwner, Card), ApiError> {
    let account = public_account(app, name).await?;
    let now_playing = app.store.now_playing(account.id).await?;
    let now = Utc::now();
    let plays = app.store.recent_listens(account.id, now, limit).await?;

    let tracks = now_playing.iter().chain(plays.iter().map(|play| &play.track));
    let urls = tracks.filter_map(|track| Some(track.cover_url()?.into_owned())).collect();
    let (hosts, with_images) = (&app.settings.cover_hosts, covers_as == CoversAs::Images);
    let ready = ready_covers(&app.store, hosts, account.id, urls, with_images).await?;
    let covers = ready.into_iter().map(|(url, stored)| {
        (url, Cover { path: format!("covers/{}", stored.key.to_hex()), jpeg: stored.jpeg })
    });
    let card = Card {
        account: name.to_string(),
        covers: covers.collect(),
        now_playing,
        plays,
        now,
        time_zone: account.time_zone.0,
    };
    Ok((CardOwner(account.id), card))
}
