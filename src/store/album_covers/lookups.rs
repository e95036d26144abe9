//! Which albums want a cover looked up, and what came of it.

use std::time::Duration;

use sqlx::Connection;
use uuid::Uuid;

use super::stored_ids;
use crate::catalog::EntityId;
use crate::model::{AlbumName, CoverImage};
use crate::store::jobs::commit_if_leased;
use crate::store::{Account, AccountId, Lease, Result, Store};

pub struct WantedAlbum {
    pub account: AccountId,
    pub name: AlbumName,
    pub release_mbids: Vec<Uuid>,
    pub release_group_mbids: Vec<Uuid>,
}

pub enum Lookup {
    Found(CoverImage),
    AgainAfter(Duration),
}

/// The albums of the last 50 listens come first, since a card can show those, and then the most
/// heard. `NOT IN` and the `LIMIT 1`s keep the plan linear while the statistics are stale.
const WANTED: &str = concat!(
    "WITH settled AS (
         SELECT head FROM spinslip.album_covers, LATERAL (
             SELECT coalesce(merged_into, number) AS head FROM spinslip.entities
             WHERE account_id = $1 AND id = CASE WHEN $2 THEN grouped_id ELSE edition_id END LIMIT 1
         ) album
         WHERE account_id = $1 AND (expires_at IS NULL OR expires_at > now())
     ),
     recent AS (
         SELECT ARRAY(
             SELECT (
                 SELECT coalesce(merged_into, number) FROM spinslip.entities WHERE account_id = $1
                   AND id = (SELECT album_id FROM spinslip.spellings WHERE account_id = $1 AND key = listen.spelling)
             )
             FROM spinslip.listens listen WHERE account_id = $1 ORDER BY seen_at DESC LIMIT 50
         )
     ),
     wanted AS (
         SELECT id, artist, name FROM spinslip.entities
         WHERE account_id = $1 AND kind = 1 AND listens > 0 AND number NOT IN (TABLE settled)
         ORDER BY array_position((TABLE recent), number), listens DESC, id LIMIT $3
     )
     SELECT artist, name, coalesce(releases[:3], '{}'), coalesce(groups[:3], '{}') FROM wanted, LATERAL (
         SELECT array_agg(DISTINCT mbid) FILTER (WHERE spelling ->> 'release_mbid' = mbid::text) AS releases,
                array_agg(DISTINCT mbid) FILTER (WHERE spelling ->> 'release_group_mbid' = mbid::text) AS groups
         FROM spinslip.entities member, unnest(release_mbids) mbid, spinslip.spellings
         WHERE member.account_id = $1 AND member.id = ANY ", ids_of_album!("wanted.id"), "
           AND spellings.account_id = $1 AND keys @> ARRAY[member.id]
     ) mbids"
);

const KEEP: &str = "
    INSERT INTO spinslip.album_covers
        (account_id, source, edition_id, grouped_id, artist, album, small_jpeg, large_jpeg, expires_at)
    VALUES ($1, 'lookup', $2, $3, $4, $5, $6, $7, now() + $8)
    ON CONFLICT (account_id, edition_id, source) DO UPDATE
    SET (key, small_jpeg, large_jpeg, changed_at, expires_at) = (excluded.key, $6, $7, now(), excluded.expires_at)";

/// An account with days left to count is skipped, since a rebuild starts with no albums at all.
const PRUNE: &str = "
    DELETE FROM spinslip.album_covers cover WHERE source = 'lookup'
      AND NOT EXISTS (SELECT FROM spinslip.changed_days WHERE account_id = cover.account_id)
      AND NOT EXISTS (SELECT FROM spinslip.entities WHERE account_id = cover.account_id AND id = edition_id)
      AND NOT EXISTS (SELECT FROM spinslip.entities WHERE account_id = cover.account_id AND id = grouped_id)";

impl Store {
    /// Lists the next albums of each account that has the look-up on.
    pub async fn albums_wanting_covers(&self, per_account: u32) -> Result<Vec<WantedAlbum>> {
        let accounts = sqlx::query_as::<_, (AccountId, bool)>(
            "SELECT account_id, group_editions FROM spinslip.account_settings WHERE cover_lookup",
        );
        self.background(async |db| {
            let mut wanted = Vec::new();
            for (account, group_editions) in accounts.fetch_all(&mut *db).await? {
                let query = sqlx::query_as(WANTED).bind(account).bind(group_editions);
                let rows = query.bind(i64::from(per_account)).fetch_all(&mut *db).await?;
                for (artist, album, release_mbids, release_group_mbids) in rows {
                    let name = AlbumName { artist, album };
                    wanted.push(WantedAlbum { account, name, release_mbids, release_group_mbids });
                }
            }
            Ok(wanted)
        })
        .await
    }

    pub async fn allows_cover_lookup(&self, account: AccountId) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM spinslip.account_settings WHERE account_id = $1 AND cover_lookup)",
        )
        .bind(account);
        self.background(async |db| query.fetch_one(db).await).await
    }

    pub async fn keep_lookup(
        &self,
        lease: Lease,
        album: &WantedAlbum,
        lookup: &Lookup,
    ) -> Result<()> {
        let (edition_id, grouped_id) = stored_ids(&album.name);
        let (image, expiry) = match lookup {
            Lookup::Found(image) => (Some(image), None),
            Lookup::AgainAfter(wait) => (None, Some(*wait)),
        };
        let query = sqlx::query(KEEP)
            .bind(album.account)
            .bind(edition_id)
            .bind(grouped_id)
            .bind(&album.name.artist)
            .bind(&album.name.album)
            .bind(image.map(|image| &image.small))
            .bind(image.map(|image| &image.large))
            .bind(expiry);
        let kept = self.background(async |db| {
            let mut transaction = db.begin().await?;
            query.execute(&mut *transaction).await?;
            commit_if_leased(transaction, lease).await
        });
        self.invalidating_cards(album.account, kept).await?
    }

    /// Forgets the album's look-up and any removal, so that it is wanted again.
    pub async fn forget_lookup(&self, account: &Account, album: EntityId) -> Result<()> {
        self.album_name(account, album).await?;
        let query = sqlx::query(concat!(
            "DELETE FROM spinslip.album_covers WHERE source <> 'upload' AND ",
            is_of_album!("$3")
        ))
        .bind(account.id)
        .bind(account.group_editions)
        .bind(album.0);
        let forget = self.write(async |db| query.execute(db).await.map(drop));
        self.invalidating_cards(account.id, forget).await
    }

    /// Drops the look-ups of albums that have no listens any more.
    pub async fn prune_lookups(&self, lease: Lease) -> Result<()> {
        self.background(async |db| {
            let mut transaction = db.begin().await?;
            sqlx::query(PRUNE).execute(&mut *transaction).await?;
            commit_if_leased(transaction, lease).await
        })
        .await?
    }
}
