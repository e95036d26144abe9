//! Storing what a connection has fetched.

use chrono::SubsecRound;
use sqlx::Connection as _;

use super::turns::{ConnectionLease, update_leased, worked};
use crate::catalog::name_key;
use crate::model::{Checked, Play};
use crate::store::{BatchWrite, Result, Store, StoreError};

impl Store {
    /// Leaves out what was relayed to this service from here, by its second and its folded title.
    pub async fn without_echoes(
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
                 WHERE account_id = $1 AND remote = $2 AND title_key = title
                   AND seen_at >= second AND seen_at < second + interval '1 second' LIMIT 1
             ) IS NULL
             FROM unnest($3::timestamptz[], $4::bigint[]) WITH ORDINALITY fetched (second, title, place)
             ORDER BY place",
        )
        .bind(lease.account)
        .bind(lease.remote)
        .bind(plays.iter().map(|play| play.seen_at.trunc_subsecs(0)).collect::<Vec<_>>())
        .bind(plays.iter().map(|play| name_key(&play.track.title)).collect::<Vec<_>>());
        let are_theirs = self.relaying(async |db| query.fetch_all(db).await).await?;
        Ok(plays.into_iter().zip(are_theirs).filter(|it| it.1).map(|it| it.0).collect())
    }

    /// Stores the plays and moves the bookmark in one commit, and says how many plays were new.
    pub async fn add_polled(
        &self,
        lease: ConnectionLease,
        write: &BatchWrite<'_>,
        bookmark: &str,
    ) -> Result<usize> {
        let advance = lease.query(update_leased!("bookmark = $4, ", worked!())).bind(bookmark);
        let stored = self.relaying(async |db| {
            let mut transaction = db.begin().await?;
            let new = match write.plays[..] {
                [] => 0,
                _ => write.store_beside_tombstones(&mut transaction).await?.1.len(),
            };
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
