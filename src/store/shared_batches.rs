//! The statement that stores a few plays each for several accounts, in one commit.

use std::collections::HashSet;

use sqlx::AssertSqlSafe;
use uuid::Uuid;

use super::batches::{BatchWrite, ON_DUPLICATE_PLAY, insert_plays};
use super::insert::Binds;
use super::pools::{HeldConnection, Work};
use super::{AccountId, Result, Store};

impl Store {
    /// Returns the ids of each write's new plays once all are committed. It stores none, and
    /// returns `None`, if any of them needs `add_batch`: to wait for a lock, to be refused, or to
    /// be compared with a deleted play.
    ///
    /// The writes must be a token's plays alone, and of different accounts in the order of their ids.
    pub async fn add_batches_together(
        &self,
        held: &mut HeldConnection,
        writes: &[BatchWrite<'_>],
    ) -> Result<Option<Vec<HashSet<Uuid>>>> {
        let mut binds = Binds::default();
        let (accounts, tokens): (Vec<_>, Vec<_>) =
            writes.iter().map(|write| (write.writer.account, write.writer.token)).unzip();
        let (afters, befores): (Vec<_>, Vec<_>) =
            writes.iter().map(|write| write.tombstone_range().unzip()).unzip();
        let writers =
            [binds.bind(accounts), binds.bind(tokens), binds.bind(afters), binds.bind(befores)];
        let rows: Vec<_> = writes.iter().flat_map(BatchWrite::rows).collect();
        let times = binds.bind(rows.iter().map(|row| row.play.seen_at).collect::<Vec<_>>());
        let (writers, plays) = (writers.join(", "), insert_plays(&rows, &times, None, &mut binds));
        let sql = format!(
            "WITH checked AS (SELECT spinslip.admit_batches({writers}) AS is_admitted),
             changed AS ({plays} WHERE (SELECT is_admitted FROM checked) {ON_DUPLICATE_PLAY}, account_id),
             by_day AS (
                 SELECT account_id, (seen_at AT TIME ZONE 'UTC')::date AS day, array_agg(id) AS ids
                 FROM changed GROUP BY 1, 2
             ),
             marks AS (INSERT INTO spinslip.changed_days (account_id, day) SELECT account_id, day FROM by_day)
             SELECT is_admitted, ARRAY(SELECT account_id FROM changed WHERE is_new),
                    ARRAY(SELECT id FROM changed WHERE is_new),
                    ARRAY(SELECT spinslip.queue_for_relays(account_id, NULL, ids) FROM by_day)
             FROM checked"
        );
        let query = sqlx::query_as_with::<_, (bool, Vec<AccountId>, Vec<Uuid>, Vec<bool>), _>;
        // As in `add_batch`, only `fetch_one` reports a commit that fails.
        let stored = self.pools.run(Work::Write, held, async |db| {
            query(AssertSqlSafe(sql), binds.0).fetch_one(db).await
        });
        let stored = stored.await;
        writes.iter().for_each(|write| self.last_writes.note(write.writer.account));

        let (is_admitted, accounts, ids, _) = stored?;
        let new_of = |write: &BatchWrite<'_>| {
            let own =
                accounts.iter().zip(&ids).filter(|(account, _)| **account == write.writer.account);
            own.map(|(_, id)| *id).collect()
        };
        Ok(is_admitted.then(|| writes.iter().map(new_of).collect()))
    }
}
