//! Albums' covers: reading them here, the owner's `choices`, and the job's `lookups`.

/// The ids of album `$id` and of those that share a release id with it, as an array. The account is
/// `$1`. An album that has not been counted yet has only its own.
///
/// Each condition fits one index only. With stale statistics, a `kind = 1` would lure the planner
/// into scanning all albums.
macro_rules! ids_of_album {
    ($id:literal) => {
        concat!(
            "(", $id, " || ARRAY(
                 SELECT member.id FROM (
                     SELECT CASE kind WHEN 1 THEN coalesce(merged_into, number) END AS number FROM spinslip.entities
                     WHERE account_id = $1 AND id = ", $id, "
                 ) head, LATERAL (
                     SELECT id FROM spinslip.entities WHERE account_id = $1 AND kind = 1 AND number = head.number
                     UNION ALL
                     SELECT id FROM spinslip.entities WHERE account_id = $1 AND merged_into = head.number
                 ) member
             ))"
        )
    };
}

/// The condition that a cover is one of album `$id`. `$2` says whether editions are grouped.
macro_rules! is_of_album {
    ($id:literal) => {
        concat!(
            "account_id = $1 AND (($2 AND grouped_id = ANY ",
            ids_of_album!($id),
            ") OR (NOT $2 AND edition_id = ANY ",
            ids_of_album!($id),
            "))"
        )
    };
}

mod choices;
mod lookups;

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use uuid::Uuid;

pub(super) use self::choices::follow_correction;
pub use self::lookups::{Lookup, WantedAlbum};
use super::{Account, AccountId, Result, Store, StoreError};
use crate::catalog::{EntityId, Names};
use crate::model::{AlbumName, Spelling};

#[derive(FromRow)]
pub struct AlbumCover {
    album_id: i64,
    pub key: Uuid,
    pub is_upload: bool,
    /// Only if images were asked for.
    pub jpeg: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CoverSize {
    Small,
    Large,
}

#[derive(Serialize, FromRow)]
pub struct ListedCover {
    pub artist: String,
    pub album: String,
    /// `uploaded`, `removed`, `found` or `not_found`.
    pub state: String,
    pub changed_at: DateTime<Utc>,
}

/// An upload wins, and a removal hides whatever was looked up. The `EXISTS` is evaluated once, and
/// spares an account with no covers the rest.
const COVERS_OF_ALBUMS: &str = concat!(
    "SELECT asked.id AS album_id, key, source = 'upload' AS is_upload,
            CASE WHEN $4 THEN large_jpeg WHEN NOT $4 THEN small_jpeg END AS jpeg
     FROM unnest($3) asked (id), LATERAL (
         SELECT key, source, small_jpeg, large_jpeg FROM spinslip.album_covers
         WHERE ", is_of_album!("asked.id"), " AND expires_at IS NULL
         ORDER BY source = 'upload' DESC, source = 'removed' DESC, changed_at DESC LIMIT 1
     ) best
     WHERE source <> 'removed' AND EXISTS (SELECT FROM spinslip.album_covers WHERE account_id = $1)"
);

impl Store {
    /// The uploaded or looked-up cover of each of these albums that has one, in one indexed query.
    pub async fn album_covers(
        &self,
        account: &Account,
        albums: &[EntityId],
        images: Option<CoverSize>,
    ) -> Result<HashMap<EntityId, AlbumCover>> {
        let mut ids: Vec<_> = albums.iter().map(|album| album.0).collect();
        ids.sort_unstable();
        ids.dedup();
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sqlx::query_as(COVERS_OF_ALBUMS)
            .bind(account.id)
            .bind(account.group_editions)
            .bind(ids)
            .bind(images.map(|size| size == CoverSize::Large));
        let covers: Vec<AlbumCover> = self.read(async |db| query.fetch_all(db).await).await?;
        Ok(covers.into_iter().map(|cover| (EntityId(cover.album_id), cover)).collect())
    }

    pub async fn cover_jpeg(
        &self,
        account: AccountId,
        key: Uuid,
        size: CoverSize,
    ) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar(
            "SELECT CASE WHEN $3 THEN large_jpeg ELSE small_jpeg END FROM spinslip.album_covers
             WHERE account_id = $1 AND key = $2 AND large_jpeg IS NOT NULL",
        )
        .bind(account)
        .bind(key)
        .bind(size == CoverSize::Large);
        let jpeg = self.read(async |db| query.fetch_optional(db).await).await?;
        jpeg.ok_or_else(|| StoreError::NotFound("such cover".to_owned()))
    }

    pub async fn large_cover(&self, account: &Account, album: EntityId) -> Result<Vec<u8>> {
        self.catch_up(account.id).await?;
        let cover = self.album_covers(account, &[album], None).await?.remove(&album);
        self.cover_jpeg(account.id, cover.ok_or_else(no_cover)?.key, CoverSize::Large).await
    }

    /// The album's most played spelling.
    pub async fn album_name(&self, account: &Account, album: EntityId) -> Result<AlbumName> {
        self.catch_up(account.id).await?;
        let query = sqlx::query_as(concat!(
            "SELECT artist, name FROM spinslip.entities
             WHERE account_id = $1 AND kind = 1 AND listens > 0 AND id = ANY ",
            ids_of_album!("$2")
        ))
        .bind(account.id)
        .bind(album.0);
        let name = self.read(async |db| query.fetch_optional(db).await).await?;
        name.map(|(artist, album)| AlbumName { artist, album })
            .ok_or_else(|| StoreError::NotFound("such album in this account".to_owned()))
    }

    pub async fn listed_covers(&self, account: AccountId) -> Result<Vec<ListedCover>> {
        let query = sqlx::query_as(
            "SELECT artist, album, changed_at, CASE
                 WHEN source = 'upload' THEN 'uploaded' WHEN source = 'removed' THEN 'removed'
                 WHEN expires_at IS NULL THEN 'found' ELSE 'not_found'
             END AS state
             FROM spinslip.album_covers WHERE account_id = $1 ORDER BY artist, album, source DESC",
        )
        .bind(account);
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }
}

fn no_cover() -> StoreError {
    StoreError::NotFound("cover for that album, neither uploaded nor looked up".to_owned())
}

/// The id that counting gives an album of this name.
pub fn album_id(AlbumName { artist, album }: &AlbumName, group_editions: bool) -> EntityId {
    let (album, artists) = (Some(album.clone()), Some(vec![artist.clone()]));
    let names = Names::new(Spelling { album, artists, ..Spelling::default() });
    names.album_id(group_editions).expect("the spelling has an album")
}

/// The values of `edition_id` and `grouped_id`.
fn stored_ids(name: &AlbumName) -> (i64, i64) {
    (album_id(name, false).0, album_id(name, true).0)
}
