//! Deleting plays, and keeping them deleted.
//!
//! A deleted play keeps its row, so that its id stays a duplicate. It also gets a tombstone, so
//! that it stays away when it comes again under a new id or from another sender.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use uuid::Uuid;

use super::account_id::lock_exclusively;
use super::changed_days::mark_changed_days;
use super::collapse::{earlier_hides_play, play_is_visible};
use super::insert::{Binds, Insert};
use super::json_column::{from_json, to_json};
use super::now_playing::clear_if_among;
use super::plays::no_play;
use super::reports::{Position, ReportReader, start_of};
use super::senders::claims_after_conflict;
use super::{AccountId, Result, Store};
use crate::catalog::Rules;
use crate::model::{Checked, Deletion, Play, Provenance};

/// So many plays fit into one read, however long their names are.
const TOMBSTONES_AT_ONCE: usize = 100;

impl Store {
    /// Deletes a play and its whole listen. Deleting a play that collapse hides leaves its listen.
    pub async fn delete_play(&self, account: AccountId, id: Uuid) -> Result<()> {
        let deleted = self.write(async |db| {
            let mut transaction = db.begin().await?;
            let doomed = self.delete_listen(&mut transaction, account, id).await?;
            transaction.commit().await.map(|()| !doomed.is_empty())
        });
        if self.invalidating_cards(account, deleted).await? { Ok(()) } else { Err(no_play(id)) }
    }

    /// Returns the ids of the plays that it deleted.
    pub(super) async fn delete_listen(
        &self,
        db: &mut PgConnection,
        account: AccountId,
        id: Uuid,
    ) -> sqlx::Result<Vec<Uuid>> {
        let find = sqlx::query_as::<_, (DateTime<Utc>, bool)>(concat!(
            "SELECT seen_at, ",
            play_is_visible!(),
            " FROM spinslip.plays play WHERE account_id = $1 AND id = $2 AND NOT deleted"
        ));
        lock_exclusively(db, account).await?;
        let doomed = match find.bind(account).bind(id).fetch_optional(&mut *db).await? {
            None => Vec::new(),
            Some((_, false)) => with_collapsed(db, account, &[id]).await?,
            Some((seen_at, true)) => {
                let rules = self.rules(db, account).await?;
                let listen = plays_of_listen(db, account, &rules, (seen_at, id)).await?;
                let doomed = with_collapsed(db, account, &listen).await?;
                add_tombstones(db, account, &doomed).await?;
                doomed
            }
        };
        clear_if_among(db, account, &doomed).await?;
        erase(db, account, &doomed).await?;
        Ok(doomed)
    }

    pub async fn deletions(&self, account: AccountId) -> Result<Vec<Deletion>> {
        let query = sqlx::query(
            "SELECT id, play.seen_at, source, sender, tombstone.track_key, remains::text
             FROM spinslip.plays play
             LEFT JOIN spinslip.tombstones tombstone
                 ON (tombstone.account_id, tombstone.seen_at, play_id) = ($1, play.seen_at, id)
             WHERE play.account_id = $1 AND deleted ORDER BY id",
        )
        .bind(account)
        .try_map(|row: sqlx::postgres::PgRow| {
            Ok(Deletion {
                id: row.try_get("id")?,
                seen_at: row.try_get("seen_at")?,
                source: row.try_get("source")?,
                sender: row.try_get("sender")?,
                track_key: row.try_get("track_key")?,
                remains: from_json(row.try_get("remains")?)?,
            })
        });
        self.background(async |db| query.fetch_all(db).await).await
    }

    /// Restores an export's deletions. A play that the account has under one of their ids stays.
    pub async fn add_deletions(
        &self,
        account: AccountId,
        import: i64,
        deletions: &[Deletion],
    ) -> Result<()> {
        let mut rows: Vec<_> = deletions.iter().collect();
        rows.sort_by_key(|deletion| deletion.id);
        rows.dedup_by_key(|deletion| deletion.id);
        let mut binds = Binds::default();
        let (account, import) = (binds.bind(account), binds.bind(import));
        let ids = binds.bind(rows.iter().map(|row| row.id).collect::<Vec<_>>());
        let keys = binds.bind(rows.iter().map(|row| row.track_key).collect::<Vec<_>>());
        let remains = binds
            .bind(rows.iter().map(|row| row.remains.as_ref().map(to_json)).collect::<Vec<_>>());
        let insert = Insert::new(&rows, &mut binds)
            .expression("account_id", &account)
            .expression("import_id", import)
            .expression("deleted", "true")
            .expression("track_key", "0")
            .expression("title", "''")
            .expression("artist", "''")
            .expression("id", format!("unnest({ids})"))
            .column("seen_at", |row| row.seen_at)
            .column("source", |row| row.source.as_str())
            .column("sender", |row| row.sender.as_deref())
            .sql("plays");
        let sql = format!(
            "WITH restored AS (
                 {insert} WHERE (SELECT spinslip.admit({account}, NULL))
                 ON CONFLICT (account_id, id) DO UPDATE SET other_claims = {claims}
                 WHERE stored.deleted AND stored.import_id IS NOT NULL
                 RETURNING id, seen_at
             ),
             changed AS (
                 INSERT INTO spinslip.tombstones (account_id, seen_at, track_key, play_id, remains)
                 SELECT {account}, seen_at, track_key, id, remains::jsonb
                 FROM restored JOIN unnest({ids}, {keys}, {remains}) AS sent (id, track_key, remains) USING (id)
                 WHERE track_key IS NOT NULL ON CONFLICT DO NOTHING RETURNING seen_at
             ) {mark}",
            claims = claims_after_conflict!(),
            mark = mark_changed_days!(),
        );
        let query = sqlx::query_with(AssertSqlSafe(sql), binds.0);
        self.background(async |db| query.execute(db).await.map(drop)).await
    }
}

/// The plays of a listen, by the id of one of them that no other hides.
async fn plays_of_listen(
    db: &mut PgConnection,
    account: AccountId,
    rules: &Rules,
    (seen_at, id): Position,
) -> sqlx::Result<Vec<Uuid>> {
    let around = ((seen_at, id), start_of(seen_at + TimeDelta::microseconds(1)));
    let placed = ReportReader::new(account).window(db, rules, around, &[]).await?.placed;
    let lead = placed.iter().find(|(play, _)| play.id == id).map(|(_, placement)| placement.lead);
    let others = placed.iter().filter(|(_, it)| Some(it.lead) == lead && !it.is_collapsed);
    Ok(others.map(|(play, _)| play.id).chain([id]).collect())
}

/// These plays, the rows that they hide, and those that those hide in turn, any of which would
/// otherwise take their place.
async fn with_collapsed(
    db: &mut PgConnection,
    account: AccountId,
    ids: &[Uuid],
) -> sqlx::Result<Vec<Uuid>> {
    let query = sqlx::query_scalar(concat!(
        "WITH RECURSIVE doomed AS (
             SELECT account_id, id, seen_at, track_key, deleted FROM spinslip.plays
             WHERE account_id = $1 AND id = ANY ($2) AND NOT deleted
             UNION ALL
             SELECT hidden.* FROM doomed earlier, LATERAL (
                 SELECT account_id, id, seen_at, track_key, deleted FROM spinslip.plays play
                 WHERE play.seen_at < earlier.seen_at + interval '1 second' AND ",
        earlier_hides_play!(),
        "        ORDER BY seen_at, id LIMIT 1
             ) hidden
         )
         SELECT id FROM doomed"
    ));
    query.bind(account).bind(ids).fetch_all(db).await
}

/// This comes before `erase`, while the plays still have their names.
pub(super) async fn add_tombstones(
    db: &mut PgConnection,
    account: AccountId,
    ids: &[Uuid],
) -> sqlx::Result<()> {
    let mut reader = ReportReader::new(account);
    for ids in ids.chunks(TOMBSTONES_AT_ONCE) {
        let positions = sqlx::query_as(
            "SELECT seen_at, id FROM spinslip.plays WHERE account_id = $1 AND id = ANY ($2)",
        );
        let positions = positions.bind(account).bind(ids).fetch_all(&mut *db).await?;
        let plays = reader.at(db, positions.into_iter()).await?.rows;
        let mut binds = Binds::default();
        let account = binds.bind(account);
        let insert = Insert::new(&plays, &mut binds)
            .expression("account_id", account)
            .column("seen_at", |play| play.seen_at)
            .column("play_id", |play| play.id)
            .column("track_key", |play| play.track_key)
            .cast("remains", "jsonb", |play| Some(to_json(&play.remains())))
            .sql("tombstones");
        let sql = AssertSqlSafe(format!("{insert} ON CONFLICT DO NOTHING"));
        sqlx::query_with(sql, binds.0).execute(&mut *db).await?;
    }
    Ok(())
}

/// A deleted play that comes again under its own id gains that sender, as a stored one does.
/// Otherwise the sender's true repeat would join it, and be deleted too.
pub(super) async fn add_senders_to_tombstones(
    db: &mut PgConnection,
    account: AccountId,
    plays: &[(&Checked<Play>, &Provenance)],
) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        "WITH changed AS (
             UPDATE spinslip.tombstones
             SET remains = jsonb_set(remains, '{senders}', (remains->'senders') || to_jsonb(sender))
             FROM unnest($2, $3, $4) AS sent (at, id, sender)
             WHERE account_id = $1 AND (seen_at, play_id) = (at, id) AND NOT remains->'senders' ? sender
             RETURNING seen_at
         ) ",
        mark_changed_days!()
    ))
    .bind(account)
    .bind(plays.iter().map(|(play, _)| play.seen_at).collect::<Vec<_>>())
    .bind(plays.iter().map(|(play, _)| play.id).collect::<Vec<_>>())
    .bind(plays.iter().map(|(_, provenance)| provenance.first_sender()).collect::<Vec<_>>());
    query.execute(db).await.map(drop)
}

/// Blanks these plays and marks them deleted. Their import ids are cleared, so that undoing and
/// repeating an import cannot restore them. The caller holds the account's exclusive lock.
pub(super) async fn erase(
    db: &mut PgConnection,
    account: AccountId,
    ids: &[Uuid],
) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        "WITH changed AS (
             UPDATE spinslip.plays
             SET deleted = true, track_key = 0, title = '', artist = '', album = NULL, track_id = NULL,
                 duration_ms = NULL, artwork_url = NULL, url = NULL, isrc = NULL, details = NULL,
                 played_ms = NULL, received_at = NULL, import_id = NULL, other_claims = NULL
             WHERE account_id = $1 AND id = ANY ($2)
             RETURNING seen_at
         ) ",
        mark_changed_days!()
    ));
    query.bind(account).bind(ids).execute(db).await.map(drop)
}

/// The track's key and the time of each tombstone strictly between two times.
pub(super) async fn tombstones_between(
    db: &mut PgConnection,
    account: AccountId,
    (after, before): (DateTime<Utc>, DateTime<Utc>),
) -> sqlx::Result<Vec<(i64, DateTime<Utc>)>> {
    let query = sqlx::query_as(
        "SELECT track_key, seen_at FROM spinslip.tombstones
         WHERE account_id = $1 AND seen_at > $2 AND seen_at < $3",
    );
    query.bind(account).bind(after).bind(before).fetch_all(db).await
}
