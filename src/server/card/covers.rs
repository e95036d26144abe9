//! Choosing each track's cover, and serving the pictures.

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use utoipa_axum::router::OpenApiRouter;

use super::CardPath;
use super::load::account_if;
use crate::card::Cover;
use crate::catalog::Names;
use crate::jobs::covers::{fetch_later, ready_covers};
use crate::model::Track;
use crate::server::http::error::ApiError;
use crate::server::http::extract::Path;
use crate::server::{App, AppState};
use crate::store::{Account, AccountId, AlbumCover, CoverKey, CoverSize, StoreError, StoredCover};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/u/{account}/covers/{key}", get(picture))
        .route("/covers/{key}", get(picture))
        .route("/u/{account}/covers/{key}/{size}", get(picture))
        .route("/covers/{key}/{size}", get(picture))
}

#[derive(Clone, Copy, PartialEq)]
pub enum CoversAs {
    Links,
    /// Links to those that are kept already. Nothing is fetched for them.
    KeptLinks,
    /// Only an album's own cover has the large size.
    Images(CoverSize),
}

/// Gives each track the owner's upload, or else its own artwork, or else the looked-up cover.
pub async fn covers_of(
    app: &AppState,
    account: &Account,
    tracks: &[&Track],
    covers_as: CoversAs,
) -> Result<Vec<Option<Cover>>, StoreError> {
    let size = if let CoversAs::Images(size) = covers_as { Some(size) } else { None };
    let album_ids: Vec<_> =
        tracks.iter().map(|track| Names::of(track).album_id(account.group_editions)).collect();
    let known_ids: Vec<_> = album_ids.iter().flatten().copied().collect();
    let of_albums = app.store.album_covers(account, &known_ids, size).await?;

    let urls = tracks.iter().filter_map(|track| Some(track.cover_url()?.into_owned())).collect();
    let (artwork, missing) =
        ready_covers(&app.store, &app.settings.covers.hosts, account.id, urls, size.is_some())
            .await?;
    if covers_as != CoversAs::KeptLinks {
        fetch_later(&app.store, account.id, &missing).await;
    }

    let covers = tracks.iter().zip(album_ids).map(|(track, album_id)| {
        let of_album = album_id.and_then(|id| of_albums.get(&id));
        let own = track.cover_url().and_then(|url| artwork.get(&*url));
        match of_album {
            Some(cover) if cover.is_upload || own.is_none() => Some(from_album(cover)),
            _ => own.map(from_artwork),
        }
    });
    Ok(covers.collect())
}

fn from_album(cover: &AlbumCover) -> Cover {
    let path = |size| format!("covers/{}/{size}", cover.key);
    Cover { path: path("small"), large_path: Some(path("large")), jpeg: cover.jpeg.clone() }
}

fn from_artwork(cover: &StoredCover) -> Cover {
    Cover {
        path: format!("covers/{}", cover.key.to_hex()),
        large_path: None,
        jpeg: cover.jpeg.clone(),
    }
}

/// What follows `covers/` in a cover's path.
#[derive(Deserialize)]
pub struct CoverPath {
    key: String,
    /// Only an album's cover has sizes.
    size: Option<CoverSize>,
}

impl CoverPath {
    pub async fn jpeg(self, app: &AppState, account: AccountId) -> Result<Vec<u8>, ApiError> {
        let missing = || ApiError::not_found("there is no such cover");
        if let Some(size) = self.size {
            let key = self.key.parse().map_err(|_| missing())?;
            return Ok(app.store.cover_jpeg(account, key, size).await?);
        }
        let key = CoverKey::from_hex(&self.key).ok_or_else(missing)?;
        let stored = app.store.covers(account, &[key], true).await?.pop();
        stored.and_then(|cover| cover.jpeg).ok_or_else(missing)
    }
}

/// Browsers may keep it, since another picture always has another URL.
async fn picture(
    State(app): State<App>,
    Path(whose): Path<CardPath>,
    Path(cover): Path<CoverPath>,
) -> Result<Response, ApiError> {
    let account = account_if(&app, &whose.account, |it| it.public || it.public_charts).await?;
    let jpeg = cover.jpeg(&app, account.id).await?;
    Ok(([(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "max-age=86400")], jpeg).into_response())
}
