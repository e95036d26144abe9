//! Keeping loves, and caching them in the form in which they are looked up.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use moka::sync::Cache;
use sqlx::postgres::PgRow;
use sqlx::{Connection, FromRow, PgConnection, Row};
use tokio::task::block_in_place;
use uuid::Uuid;

use super::json_column::{from_json, to_json};
use super::plays::play_columns;
use super::pools::SHORT_LIMIT;
use super::{Account, AccountId, Result, Store, StoreError, Writer};
use crate::catalog::{Loves, Rules};
use crate::model::{Love, Play, Score, Spelling, Track};

/// An account's loves are held in memory, so their number and their names' bytes have limits.
pub const MAX_LOVES: i64 = 50_000;
const MAX_BYTES: i64 = 16 * 1024 * 1024;

const MAX_CACHED_ACCOUNTS: u64 = 20;

/// The number of loves, the sum of their revisions, and whether editions are grouped.
type Version = (i64, i64, bool);

/// A love without names looks for them in the whole history this often, and otherwise only in
/// the newest plays.
const FULL_SEARCH_INTERVAL: Duration = Duration::from_secs(60 * 60);
const NEWEST_PLAYS: i64 = 2000;

#[derive(Clone)]
pub(super) struct LovesCache {
    /// Each entry has the version and the corrections that it was made from.
    loves: Cache<AccountId, (Version, Arc<Rules>, Arc<Loves>)>,
    fully_searched: Cache<AccountId, ()>,
}

impl Default for LovesCache {
    fn default() -> Self {
        Self {
            loves: Cache::new(MAX_CACHED_ACCOUNTS),
            fully_searched: Cache::builder().time_to_live(FULL_SEARCH_INTERVAL).build(),
        }
    }
}

const SET: &str = "
    WITH checked AS (
        SELECT spinslip.admit($1, $2) AS is_admitted,
               (count(*) < $7 AND coalesce(sum(octet_length(spelling::text)), 0) < $8) AS has_room
        FROM spinslip.loves WHERE account_id = $1 AND id <> $3
    ),
    written AS (
        INSERT INTO spinslip.loves AS stored (account_id, id, score, changed_at, spelling, recording_mbid)
        SELECT $1, $3, $4, now(), $5::json, $6 FROM checked WHERE is_admitted AND has_room
        ON CONFLICT (account_id, id) DO UPDATE
        SET score = $4, changed_at = now(), import_ids = NULL, revision = DEFAULT,
            spelling = coalesce(excluded.spelling, stored.spelling),
            recording_mbid = coalesce($6, stored.recording_mbid)
    )
    TABLE checked";

const RESTORE: &str = "
    INSERT INTO spinslip.loves AS stored (account_id, import_ids, id, score, changed_at, spelling, recording_mbid)
    SELECT $1, ARRAY[$2], id, score, at, spelling::json, mbid
    FROM unnest($3, $4, $5, $6, $7) sent (id, score, at, spelling, mbid) WHERE (SELECT spinslip.admit($1, NULL))
    ON CONFLICT (account_id, id) DO UPDATE
    SET score = CASE WHEN excluded.changed_at > stored.changed_at THEN excluded.score ELSE stored.score END,
        changed_at = greatest(stored.changed_at, excluded.changed_at),
        spelling = coalesce(stored.spelling, excluded.spelling),
        recording_mbid = coalesce(stored.recording_mbid, excluded.recording_mbid),
        import_ids = CASE WHEN stored.import_ids IS NOT NULL THEN array_remove(stored.import_ids, $2) || $2 END,
        revision = DEFAULT";

/// No index has the ids, since one would slow ingest. Going from the newest play finds a track
/// that is being listened to at once.
const NEWEST_OF_RECORDING: &str = concat!(
    "SELECT ",
    play_columns!(),
    " FROM spinslip.plays WHERE account_id = $1 AND NOT deleted AND details->>'recording_mbid' = $2::text
      ORDER BY seen_at DESC, id DESC LIMIT 1"
);

const NEWEST_OF_EACH_RECORDING: &str = concat!(
    "SELECT DISTINCT ON (details->>'recording_mbid') ",
    play_columns!(),
    " FROM (
          SELECT * FROM spinslip.plays WHERE account_id = $1 AND NOT deleted ORDER BY seen_at DESC LIMIT $3
      ) newest WHERE details->>'recording_mbid' = ANY ($2::text[])
      ORDER BY details->>'recording_mbid', seen_at DESC"
);

impl FromRow<'_, PgRow> for Love {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let score = Score::try_from(row.try_get::<i16, _>("score")?);
        Ok(Self {
            id: row.try_get("id")?,
            score: score.map_err(|problem| sqlx::Error::Decode(problem.into()))?,
            changed_at: row.try_get("changed_at")?,
            spelling: from_json(row.try_get("spelling")?)?,
            recording_mbid: row.try_get("recording_mbid")?,
        })
    }
}

impl Store {
    /// Loving a track again changes nothing, and taking a love back does so under all its names.
    pub async fn set_love(&self, writer: Writer, account: &Account, love: &Love) -> Result<()> {
        // A recording's id finds the loves that have no names, and names alone do not.
        let loves = match love.recording_mbid {
            Some(_) => self.loves(account).await?,
            None => self.named_loves(account).await?,
        };
        let track = love.track();
        let adds_nothing = |latest: &Love| {
            latest.score == love.score
                && love.recording_mbid.is_none_or(|it| Some(it) == latest.recording_mbid)
        };
        match love.score {
            Score::Cleared => self.clear_loves(writer, &loves.ids_of(&track)).await,
            _ if loves.of(&track).is_some_and(adds_nothing) => Ok(()),
            _ => self.add_love(writer, love).await,
        }
    }

    async fn add_love(&self, writer: Writer, love: &Love) -> Result<()> {
        let query = sqlx::query_as(SET).bind(writer.account).bind(writer.token).bind(love.id);
        let query = query.bind(love.score as i16).bind(love.spelling.as_ref().map(to_json));
        let query = query.bind(love.recording_mbid).bind(MAX_LOVES).bind(MAX_BYTES);
        let add = self.write(async |db| query.fetch_one(db).await);
        match self.write_mutex.hold(writer.account, SHORT_LIMIT, add).await? {
            (false, _) => Err(StoreError::WriterGone),
            (_, false) => Err(StoreError::TooManyLoves),
            _ => Ok(()),
        }
    }

    async fn clear_loves(&self, writer: Writer, ids: &[Uuid]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let query = sqlx::query(
            "UPDATE spinslip.loves SET score = 0, changed_at = now(), import_ids = NULL, revision = DEFAULT
             WHERE account_id = $1 AND id = ANY ($2)",
        );
        let query = query.bind(writer.account).bind(ids);
        let clear = self.write(async |db| query.execute(db).await.map(drop));
        self.write_mutex.hold(writer.account, SHORT_LIMIT, clear).await
    }

    /// Of two words on a track the later stands, and one that was given here stays through an undo.
    pub async fn restore_loves(
        &self,
        account: AccountId,
        import: i64,
        loves: &[Love],
    ) -> Result<()> {
        let rows: BTreeMap<_, _> = loves.iter().map(|love| (love.id, love)).collect();
        let query = sqlx::query(RESTORE)
            .bind(account)
            .bind(import)
            .bind(Vec::from_iter(rows.keys().copied()))
            .bind(Vec::from_iter(rows.values().map(|love| love.score as i16)))
            .bind(Vec::from_iter(rows.values().map(|love| love.changed_at)))
            .bind(Vec::from_iter(rows.values().map(|love| love.spelling.as_ref().map(to_json))))
            .bind(Vec::from_iter(rows.values().map(|love| love.recording_mbid)));
        // A full account's own export must fit, and its last love or a name may have passed the limit.
        let fits = sqlx::query_scalar(
            "SELECT count(*) <= 2 * $2 AND coalesce(sum(octet_length(spelling::text)), 0) <= 2 * $3
             FROM spinslip.loves WHERE account_id = $1",
        );
        let restored = self.background(async |db| {
            let mut transaction = db.begin().await?;
            query.execute(&mut *transaction).await?;
            let fits = fits.bind(account).bind(MAX_LOVES).bind(MAX_BYTES);
            match fits.fetch_one(&mut *transaction).await? {
                true => transaction.commit().await.map(|()| true),
                false => transaction.rollback().await.map(|()| false),
            }
        });
        if restored.await? { Ok(()) } else { Err(StoreError::TooManyLoves) }
    }

    pub async fn loves(&self, account: &Account) -> Result<Arc<Loves>> {
        let version = sqlx::query_as(
            "SELECT count(*), coalesce(sum(revision), 0)::bigint, $2 FROM spinslip.loves WHERE account_id = $1",
        );
        let version = version.bind(account.id).bind(account.group_editions);
        let (version, rules): (Version, _) = self
            .read(async |db| {
                Ok((version.fetch_one(&mut *db).await?, self.rules(db, account.id).await?))
            })
            .await?;
        if let Some((cached, cached_rules, loves)) = self.loves_cache.loves.get(&account.id)
            && cached == version
            && (Arc::ptr_eq(&cached_rules, &rules) || (cached_rules.is_empty() && rules.is_empty()))
        {
            return Ok(loves);
        }
        let stored = self.stored_loves(account.id).await?;
        let loves = Arc::new(block_in_place(|| Loves::new(stored, &rules, account.group_editions)));
        self.loves_cache.loves.insert(account.id, (version, rules, loves.clone()));
        Ok(loves)
    }

    /// The loves, once those that came as a recording's id alone have the names of any play of it.
    pub async fn named_loves(&self, account: &Account) -> Result<Arc<Loves>> {
        let loves = self.loves(account).await?;
        let unnamed = loves.unnamed();
        if unnamed.is_empty() {
            return Ok(loves);
        }
        let is_full_search =
            self.loves_cache.fully_searched.entry(account.id).or_default().is_fresh();
        let find = sqlx::query_as(NEWEST_OF_EACH_RECORDING).bind(account.id).bind(unnamed);
        let find = find.bind((!is_full_search).then_some(NEWEST_PLAYS));
        let plays: Vec<Play> =
            self.read_history(account.id, async |db| find.fetch_all(db).await).await?;
        if !plays.is_empty() {
            // A read-only database can still serve reads.
            let _ = self.write(async |db| add_names(db, account.id, plays).await).await;
        }
        self.loves(account).await
    }

    /// As they were sent, newest first.
    pub async fn stored_loves(&self, account: AccountId) -> Result<Vec<Love>> {
        let query = sqlx::query_as(
            "SELECT id, score, changed_at, spelling::text, recording_mbid FROM spinslip.loves
             WHERE account_id = $1 ORDER BY changed_at DESC, id",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    pub async fn track_of_recording(
        &self,
        account: AccountId,
        mbid: Uuid,
    ) -> Result<Option<Track>> {
        let query = sqlx::query_as::<_, Play>(NEWEST_OF_RECORDING).bind(account).bind(mbid);
        let play = self.read_history(account, async |db| query.fetch_optional(db).await).await?;
        Ok(play.map(|play| play.track))
    }
}

async fn add_names(
    db: &mut PgConnection,
    account: AccountId,
    plays: Vec<Play>,
) -> sqlx::Result<()> {
    let named =
        |play: Play| (play.track.details.recording_mbid, to_json(&Spelling::from(play.track)));
    let (mbids, spellings): (Vec<_>, Vec<_>) = plays.into_iter().map(named).unzip();
    let query = sqlx::query(
        "UPDATE spinslip.loves SET spelling = names::json, revision = DEFAULT
         FROM unnest($2, $3) played (mbid, names)
         WHERE account_id = $1 AND recording_mbid = mbid AND spelling IS NULL",
    );
    query.bind(account).bind(mbids).bind(spellings).execute(db).await.map(drop)
}
