//! Storing what a connection has fetched.

use chrono::SubsecRound;
use sqlx::Connection as _;

use super::leases::{ConnectionLease, update_leased, worked};
use crate::catalog::name_key;
use crate::model::{Checked, Play};
use crate::store::{BatchWrite, Result, Store, StoreError};

impl Store {
    /// Leaves out what was fetched from this service before, and what was relayed from here, which is
    /// known by its second and its folded title. That holds also if the service has a new address.
    pub async fn not_yet_fetched(
        &self,
        lease: ConnectionLease,
        plays: Vec<Checked<Play>>,
    ) -> Result<Vec<Checked<Play>>> {
        if plays.is_empty() {
            return Ok(plays);
        }
        let query = sqlx::query_scalar::<_, bool>(
            "SELECT (
                 SELECT true FROM spinslip.remote_listens
                 WHERE account_id = $1 AND seen_at >= second AND seen_at < second + interval '1 second'
                   AND (title_key = title OR (remote, play_id) = ($2, id)) LIMIT 1
             ) IS NULL
             FROM unnest($3::timestamptz[], $4::bigint[], $5::uuid[]) WITH ORDINALITY fetched (second, title, id, place)
             ORDER BY place",
        )
        .bind(lease.account)
        .bind(lease.remote)
        .bind(plays.iter().map(|play| play.seen_at.trunc_subsecs(0)).collect::<Vec<_>>())
        .bind(plays.iter().map(|play| name_key(&play.track.title)).collect::<Vec<_>>())
        .bind(plays.iter().map(|play| play.id).collect::<Vec<_>>());
        let are_new = self.relaying(async |db| query.fetch_all(db).await).await?;
        Ok(plays.into_iter().zip(are_new).filter(|it| it.1).map(|it| it.0).collect())
    }

    /// Stores the plays and moves the bookmark in one commit, and says how many plays were new.
    pub async fn add_polled(
        &self,
        lease: ConnectionLease,
        write: &BatchWrite<'_>,
        bookmark: &str,
    ) -> Result<usize> {
        let advance = lease.query(update_leased!("bookmark = $4, ", worked!())).bind(bookmark);
        let record = sqlx::query(
            "INSERT INTO spinslip.remote_listens (account_id, remote, seen_at, play_id)
             SELECT $1, $2, * FROM unnest($3::timestamptz[], $4::uuid[]) ON CONFLICT DO NOTHING",
        )
        .bind(lease.account)
        .bind(lease.remote)
        .bind(write.plays.iter().map(|(play, _)| play.seen_at).collect::<Vec<_>>())
        .bind(write.plays.iter().map(|(play, _)| play.id).collect::<Vec<_>>());
        let stored = self.relaying(async |db| {
            let mut transaction = db.begin().await?;
            let mut new = 0;
            if !write.plays.is_empty() {
                new = write.store_beside_tombstones(&mut transaction).await?.1.len();
                record.execute(&mut *transaction).await?;
            }
            match advance.execute(&mut *transaction).await?.rows_affected() {
                0 => transaction.rollback().await.map(|()| None),
                _ => transaction.commit().await.map(|()| Some(new)),
            }
        });
        let stored = match write.plays[..] {
            [] => stored.await,
            _ => self.invalidating_cards(lease.account, stored).await,
        };
        stored?.ok_or(StoreError::LeaseLost)
    }
}
