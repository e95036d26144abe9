//! Counting the days that writes have marked, so that a reader seldom has to.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::job::Job;
use crate::store::{ClaimedJob, Store};

/// An account that gains more marks than this within `WATCH` is taking a backlog or an import.
/// Counting would slow that down and be done again, so its marks are only kept from piling up.
const MAX_NEW_MARKS: i64 = 10;
const WATCH: Duration = Duration::from_secs(1);

pub struct Count;

async fn count(store: &Store) -> anyhow::Result<()> {
    let before = store.marks().await?;
    if before.is_empty() {
        return Ok(());
    }
    tokio::time::sleep(WATCH).await;
    // One account's failure must not keep the others from being counted.
    let mut outcome = Ok(());
    for (account, marks) in store.marks().await? {
        let is_busy = marks - before.get(&account).unwrap_or(&0) > MAX_NEW_MARKS;
        let done = if is_busy {
            store.compact_marks(account).await
        } else {
            store.catch_up(account).await
        };
        outcome = outcome.and(done);
    }
    Ok(outcome?)
}

impl Job for Count {
    fn kind(&self) -> &'static str {
        "count"
    }

    /// Counting has a lock of its own, and so needs no lease to fence it.
    fn run<'a>(&'a self, store: &'a Store, _: &'a ClaimedJob) -> BoxFuture<'a, anyhow::Result<()>> {
        Box::pin(count(store))
    }
}
