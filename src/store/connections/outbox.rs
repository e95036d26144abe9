//! The plays that wait to be passed on, and those that a service has refused.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{FromRow, PgConnection};
use utoipa::ToSchema;
use uuid::Uuid;

use super::leases::{ConnectionLease, update_leased, worked};
use super::no_connection;
use crate::store::{AccountId, Result, Store};

/// About this many plays are moved into the outbox in one transaction.
const PLAYS_AT_ONCE: i64 = 2000;

const MAX_LISTED: i64 = 200;

const UNPACK: &str = "
    WITH taken AS (
        DELETE FROM spinslip.outbox_batches WHERE account_id = $1 AND connection_id = $2 AND id <= (
            SELECT max(id) FROM (
                SELECT id, sum(plays) OVER (ORDER BY id) - plays AS plays_before FROM spinslip.outbox_batches
                WHERE account_id = $1 AND connection_id = $2 ORDER BY id LIMIT $4
            ) oldest WHERE plays_before < $4
        )
        RETURNING plays, is_from_remote, play_ids
    ),
    unpacked AS (
        SELECT play.*, is_from_remote FROM taken, unnest(play_ids) wanted,
        LATERAL (SELECT seen_at, id FROM spinslip.plays WHERE account_id = $1 AND id = wanted LIMIT 1) play
    ),
    queued AS (
        INSERT INTO spinslip.outbox (account_id, connection_id, seen_at, play_id)
        SELECT $1, $2, seen_at, id FROM unpacked WHERE NOT is_from_remote ON CONFLICT DO NOTHING
    ),
    theirs AS (
        INSERT INTO spinslip.remote_listens (account_id, remote, seen_at, play_id)
        SELECT $1, $3, seen_at, id FROM unpacked WHERE is_from_remote ON CONFLICT DO NOTHING
    )
    SELECT coalesce(sum(plays), 0) FROM taken";

/// Finds the outbox's row for each `done (at, id)` by its key, whatever the statistics say.
macro_rules! row_of_done {
    () => {
        " LATERAL (
             SELECT ctid AS place FROM spinslip.outbox
             WHERE (account_id, connection_id, seen_at, play_id) = ($1, $2, done.at, done.id) LIMIT 1
         ) found WHERE outbox.ctid = found.place"
    };
}

pub(super) use row_of_done;

/// A play in the outbox. It has a payload from its first attempt on.
#[derive(FromRow)]
pub struct Queued<Payload = String> {
    pub(super) seen_at: DateTime<Utc>,
    pub(super) play_id: Uuid,
    pub payload: Payload,
}

#[derive(Serialize, ToSchema, FromRow)]
pub struct SetAside {
    /// The play's.
    pub id: Uuid,
    pub seen_at: DateTime<Utc>,
    pub artist: String,
    pub title: String,
    pub reason: String,
}

#[derive(Serialize, ToSchema)]
pub struct SetAsideList {
    /// The newest 200.
    pub set_aside: Vec<SetAside>,
}

impl Store {
    /// Moves about this many of the plays that have arrived into the outbox, where they take their
    /// places by time.
    pub async fn unpack_batches(&self, lease: ConnectionLease, most: i64) -> Result<()> {
        for _ in (0..most).step_by(PLAYS_AT_ONCE as usize) {
            let query = sqlx::query_scalar(UNPACK).bind(lease.account).bind(lease.id);
            let query = query.bind(lease.remote).bind(PLAYS_AT_ONCE);
            let plays: i64 = self.leased(lease, async |db| query.fetch_one(db).await).await?;
            if plays < PLAYS_AT_ONCE {
                break;
            }
        }
        Ok(())
    }

    /// Takes the delivered plays out of the queue, and sets the refused ones aside.
    pub async fn settle(
        &self,
        lease: ConnectionLease,
        delivered: &[&Queued],
        refused: &[(&Queued, String)],
    ) -> Result<()> {
        let delivered = delivered.iter().map(|it| (it.seen_at, it.play_id));
        let refused = refused.iter().map(|(it, why)| (it.seen_at, it.play_id, why.as_str()));
        let (delivered, refused) = (Vec::from_iter(delivered), Vec::from_iter(refused));
        self.leased(lease, async |db| {
            remove(db, lease, &delivered).await?;
            set_aside(db, lease, &refused).await?;
            let note = update_leased!(
                worked!(),
                ", refusals = CASE WHEN $4 THEN refusals + $5 ELSE 0 END"
            );
            let note = lease.query(note).bind(delivered.is_empty()).bind(refused.len() as i32);
            note.execute(db).await.map(drop)
        })
        .await
    }

    pub async fn set_aside(&self, account: AccountId, connection: Uuid) -> Result<SetAsideList> {
        let query = sqlx::query_as(
            "SELECT play_id AS id, seen_at, coalesce(artist, '') AS artist, coalesce(title, '') AS title,
                    refusal AS reason
             FROM spinslip.outbox LEFT JOIN LATERAL (
                 SELECT artist, title FROM spinslip.plays WHERE account_id = $1 AND id = play_id LIMIT 1
             ) play ON true
             WHERE account_id = $1 AND connection_id = $2 AND refusal IS NOT NULL
             ORDER BY seen_at DESC, play_id LIMIT $3",
        );
        let query = query.bind(account).bind(connection).bind(MAX_LISTED);
        Ok(SetAsideList { set_aside: self.read(async |db| query.fetch_all(db).await).await? })
    }

    /// Has the connection try again now, and queues what it set aside, whose number it returns. The
    /// service has none of those, so they start afresh, and a correction made since then applies.
    pub async fn retry_connection(&self, account: AccountId, connection: Uuid) -> Result<i64> {
        let query = sqlx::query_scalar(
            "WITH woken AS (
                 UPDATE spinslip.connections SET run_at = CASE WHEN lease IS NULL THEN now() ELSE run_at END
                 WHERE account_id = $1 AND id = $2 RETURNING id, remote
             ),
             queued AS (
                 UPDATE spinslip.outbox SET payload = NULL, refusal = NULL
                 WHERE account_id = $1 AND connection_id = (SELECT id FROM woken) AND refusal IS NOT NULL
                 RETURNING play_id
             ),
             forgotten AS (
                 DELETE FROM spinslip.remote_listens
                 WHERE account_id = $1 AND remote = (SELECT remote FROM woken) AND title_key IS NOT NULL
                   AND play_id IN (SELECT play_id FROM queued)
             )
             SELECT (SELECT count(*) FROM queued) FROM woken",
        );
        let query = query.bind(account).bind(connection);
        let queued = self.background(async |db| query.fetch_optional(db).await).await?;
        queued.ok_or_else(|| no_connection(connection))
    }

    /// Gives up on what was set aside, and says how many that was. The plays stay in the history.
    pub async fn discard_set_aside(&self, account: AccountId, connection: Uuid) -> Result<u64> {
        let query = sqlx::query(
            "DELETE FROM spinslip.outbox WHERE account_id = $1 AND connection_id = $2 AND refusal IS NOT NULL",
        );
        let query = query.bind(account).bind(connection);
        Ok(self.background(async |db| query.execute(db).await).await?.rows_affected())
    }
}

pub(super) async fn remove(
    db: &mut PgConnection,
    lease: ConnectionLease,
    plays: &[(DateTime<Utc>, Uuid)],
) -> sqlx::Result<()> {
    if plays.is_empty() {
        return Ok(());
    }
    let (times, ids): (Vec<_>, Vec<_>) = plays.iter().copied().unzip();
    let query = sqlx::query(concat!(
        "DELETE FROM spinslip.outbox USING unnest($3::timestamptz[], $4::uuid[]) done (at, id),",
        row_of_done!()
    ));
    query.bind(lease.account).bind(lease.id).bind(times).bind(ids).execute(db).await?;
    Ok(())
}

pub(super) async fn set_aside(
    db: &mut PgConnection,
    lease: ConnectionLease,
    plays: &[(DateTime<Utc>, Uuid, &str)],
) -> sqlx::Result<()> {
    for (seen_at, id, why) in plays {
        let query = sqlx::query(
            "UPDATE spinslip.outbox SET refusal = $5
             WHERE (account_id, connection_id, seen_at, play_id) = ($1, $2, $3, $4)",
        );
        let query = query.bind(lease.account).bind(lease.id).bind(seen_at).bind(id);
        query.bind(why).execute(&mut *db).await?;
    }
    Ok(())
}
