//! The covers that the owner uploads and removes.

use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use super::{no_cover, stored_ids};
use crate::catalog::{EntityId, Rules};
use crate::model::{AlbumName, Correction, CoverChoice, CoverImage, Spelling};
use crate::store::{Account, AccountId, Result, Store};

const UPLOAD: &str = "
    INSERT INTO spinslip.album_covers
        (account_id, source, edition_id, grouped_id, artist, album, small_jpeg, large_jpeg)
    VALUES ($1, 'upload', $2, $3, $4, $5, $6, $7)
    ON CONFLICT (account_id, edition_id, source) DO UPDATE
    SET (key, small_jpeg, large_jpeg, changed_at, import_ids, copied_by) = (excluded.key, $6, $7, now(), NULL, NULL)";

/// A looked-up cover that an upload hides goes too, since it may be why the owner uploaded one.
const REMOVE: &str = concat!(
    "WITH removed AS (
         DELETE FROM spinslip.album_covers WHERE ", is_of_album!("$3"), " AND large_jpeg IS NOT NULL
         RETURNING source, edition_id, grouped_id, artist, album
     ),
     remembered AS (
         INSERT INTO spinslip.album_covers (account_id, source, edition_id, grouped_id, artist, album)
         SELECT $1, 'removed', edition_id, grouped_id, artist, album FROM removed WHERE source = 'lookup'
         ON CONFLICT (account_id, edition_id, source) DO UPDATE SET import_ids = NULL
     )
     SELECT EXISTS (TABLE removed)"
);

/// What the account has stays. If an earlier restore brought the same, this one claims it too.
const RESTORE: &str = "
    INSERT INTO spinslip.album_covers AS kept
        (account_id, source, edition_id, grouped_id, artist, album, small_jpeg, large_jpeg, changed_at, import_ids)
    VALUES ($1, CASE WHEN $7 IS NULL THEN 'removed' ELSE 'upload' END, $2, $3, $4, $5, $6, $7, $8, ARRAY[$9])
    ON CONFLICT (account_id, edition_id, source) DO UPDATE SET import_ids = kept.import_ids || $9
    WHERE $9 <> ALL (kept.import_ids) AND kept.large_jpeg IS NOT DISTINCT FROM $7";

const COPY: &str = "
    INSERT INTO spinslip.album_covers
        (account_id, source, edition_id, grouped_id, artist, album, small_jpeg, large_jpeg, changed_at, copied_by)
    SELECT $1, source, $3, $4, $5, $6, small_jpeg, large_jpeg, changed_at, $7 FROM spinslip.album_covers
    WHERE account_id = $1 AND key = $2 ON CONFLICT DO NOTHING";

#[derive(FromRow)]
struct ChoiceRow {
    artist: String,
    album: String,
    small_jpeg: Option<Vec<u8>>,
    large_jpeg: Option<Vec<u8>>,
    changed_at: DateTime<Utc>,
}

impl Store {
    pub async fn upload_cover(
        &self,
        account: AccountId,
        name: &AlbumName,
        image: &CoverImage,
    ) -> Result<()> {
        let (edition_id, grouped_id) = stored_ids(name);
        let query = sqlx::query(UPLOAD)
            .bind(account)
            .bind(edition_id)
            .bind(grouped_id)
            .bind(&name.artist)
            .bind(&name.album)
            .bind(&image.small)
            .bind(&image.large);
        let upload = self.write(async |db| query.execute(db).await.map(drop));
        self.invalidating_cards(account, upload).await
    }

    pub async fn remove_cover(&self, account: &Account, album: EntityId) -> Result<()> {
        self.catch_up(account.id).await?;
        let query =
            sqlx::query_scalar(REMOVE).bind(account.id).bind(account.group_editions).bind(album.0);
        let remove = self.write(async |db| query.fetch_one(db).await);
        let had_cover: bool = self.invalidating_cards(account.id, remove).await?;
        had_cover.then_some(()).ok_or_else(no_cover)
    }

    /// An export reads the choices one by one, by these keys, since each can hold a picture.
    pub async fn cover_choice_keys(&self, account: AccountId) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT key FROM spinslip.album_covers WHERE account_id = $1 AND source <> 'lookup'
             ORDER BY edition_id, source",
        )
        .bind(account);
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }

    pub async fn cover_choice(&self, account: AccountId, key: Uuid) -> Result<Option<CoverChoice>> {
        let query = sqlx::query_as(
            "SELECT artist, album, small_jpeg, large_jpeg, changed_at FROM spinslip.album_covers
             WHERE account_id = $1 AND key = $2",
        )
        .bind(account)
        .bind(key);
        let row: Option<ChoiceRow> = self.read(async |db| query.fetch_optional(db).await).await?;
        Ok(row.map(|row| CoverChoice {
            name: AlbumName { artist: row.artist, album: row.album },
            image: row
                .small_jpeg
                .zip(row.large_jpeg)
                .map(|(small, large)| CoverImage { small, large }),
            changed_at: row.changed_at,
        }))
    }

    pub async fn restore_cover(
        &self,
        account: AccountId,
        import: i64,
        CoverChoice { name, image, changed_at }: &CoverChoice,
    ) -> Result<()> {
        let (edition_id, grouped_id) = stored_ids(name);
        let query = sqlx::query(RESTORE)
            .bind(account)
            .bind(edition_id)
            .bind(grouped_id)
            .bind(&name.artist)
            .bind(&name.album)
            .bind(image.as_ref().map(|image| &image.small))
            .bind(image.as_ref().map(|image| &image.large))
            .bind(changed_at)
            .bind(import);
        let restore = self.background(async |db| query.execute(db).await.map(drop));
        self.invalidating_cards(account, restore).await
    }
}

/// Gives each uploaded cover also to the album that a new correction makes of its own.
pub async fn follow_correction(
    db: &mut PgConnection,
    account: AccountId,
    id: Uuid,
    correction: &Correction,
) -> sqlx::Result<()> {
    let uploads = sqlx::query_as::<_, (Uuid, String, String)>(
        "SELECT key, artist, album FROM spinslip.album_covers WHERE account_id = $1 AND source = 'upload'",
    );
    let rules = Rules::of_names(std::slice::from_ref(correction));
    for (key, artist, album) in uploads.bind(account).fetch_all(&mut *db).await? {
        let (album, album_artist) = (Some(album), Some(artist.clone()));
        let old = Spelling { artist, album, album_artist, ..Spelling::default() };
        let new = rules.respell(old.clone()).spelling.clone();
        if new != old
            && let Some((artist, album)) = new.album_artist.zip(new.album)
        {
            let name = AlbumName { artist, album };
            let (edition_id, grouped_id) = stored_ids(&name);
            let copy = sqlx::query(COPY).bind(account).bind(key).bind(edition_id).bind(grouped_id);
            copy.bind(name.artist).bind(name.album).bind(id).execute(&mut *db).await?;
        }
    }
    Ok(())
}
