//! Choosing each track's cover, and serving the pictures.

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use utoipa_axum::router::OpenApiRouter;
use uuid::Uuid;

use super::CardPath;
use super::load::public_account;
use crate::card::Cover;
use crate::catalog::Names;
use crate::jobs::covers::ready_covers;
use crate::model::Track;
use crate::server::http::error::ApiError;
use crate::server::http::extract::Path;
use crate::server::{App, AppState};
use crate::store::{Account, AlbumCover, CoverKey, CoverSize, StoreError, StoredCover};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/u/{account}/covers/{key}", get(artwork))
        .route("/covers/{key}", get(artwork))
        .route("/u/{account}/covers/{key}/{size}", get(album_cover))
        .route("/covers/{key}/{size}", get(album_cover))
}

#[derive(Clone, Copy, PartialEq)]
pub enum CoversAs {
    Links,
    Images,
}

/// Gives each track the owner's upload, or else its own artwork, or else the looked-up cover.
pub async fn covers_of(
    app: &AppState,
    account: &Account,
    tracks: &[&Track],
    covers_as: CoversAs,
) -> Result<Vec<Option<Cover>>, StoreError> {
    let with_images = covers_as == CoversAs::Images;
    let album_ids: Vec<_> =
        tracks.iter().map(|track| Names::of(track).album_id(account.group_editions)).collect();
    let known_ids: Vec<_> = album_ids.iter().flatten().copied().collect();
    let of_albums = app.store.album_covers(account, &known_ids, with_images).await?;

    let urls = tracks.iter().filter_map(|track| Some(track.cover_url()?.into_owned())).collect();
    let hosts = &app.settings.covers.hosts;
    let artwork = ready_covers(&app.store, hosts, account.id, urls, with_images).await?;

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
    Cover { path: format!("covers/{}/small", cover.key), jpeg: cover.small_jpeg.clone() }
}

fn from_artwork(cover: &StoredCover) -> Cover {
    Cover { path: format!("covers/{}", cover.key.to_hex()), jpeg: cover.jpeg.clone() }
}

#[derive(Deserialize)]
struct ArtworkPath {
    key: CoverKey,
}

#[derive(Deserialize)]
struct AlbumCoverPath {
    key: Uuid,
    size: CoverSize,
}

async fn artwork(
    State(app): State<App>,
    Path(whose): Path<CardPath>,
    Path(ArtworkPath { key }): Path<ArtworkPath>,
) -> Result<Response, ApiError> {
    let account = public_account(&app, &whose.account).await?;
    let stored = app.store.covers(account.id, &[key], true).await?.pop();
    let jpeg = stored.and_then(|cover| cover.jpeg);
    jpeg.map(cacheable).ok_or_else(|| ApiError::not_found("there is no such cover"))
}

async fn album_cover(
    State(app): State<App>,
    Path(whose): Path<CardPath>,
    Path(AlbumCoverPath { key, size }): Path<AlbumCoverPath>,
) -> Result<Response, ApiError> {
    let account = public_account(&app, &whose.account).await?;
    Ok(cacheable(app.store.cover_jpeg(account.id, key, size).await?))
}

/// Browsers may keep it, since another picture always has another URL.
fn cacheable(jpeg: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "max-age=86400")], jpeg).into_response()
}
