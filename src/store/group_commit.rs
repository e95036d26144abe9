//! Storing the batches that arrive over HTTP. Those of one account that overlap share a commit,
//! which makes single plays cheap and keeps a flood to three connections.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::pool::{DEADLINE, HeldConnection};
use super::{AccountId, Origin, Result, Store, StoreError, Writer};
use crate::mutex::lock;
use crate::wire::{Batch, Receipt};

const MAX_WORKERS_PER_ACCOUNT: usize = 3;

/// Fewer items than this are stored sooner by waiting for the commit under way and sharing the next.
const WORTH_A_WORKER: usize = 100;

/// A group takes no further batch once it has this many items.
const FULL_GROUP: usize = 1000;

#[derive(Clone)]
pub struct GroupCommit {
    store: Store,
    busy: Arc<Mutex<HashMap<AccountId, Queue>>>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    workers: usize,
}

struct Job {
    writer: Writer,
    source: &'static str,
    batch: Batch,
    outcome: oneshot::Sender<Result<Receipt>>,
}

impl Queue {
    /// Whether a worker is called for, beside so many others.
    fn has_work_for(&self, others: usize) -> bool {
        others == 0 || self.waiting.iter().map(Job::items).sum::<usize>() >= WORTH_A_WORKER
    }
}

impl Job {
    fn items(&self) -> usize {
        self.batch.plays.len() + self.batch.song_stats.len()
    }
}

impl GroupCommit {
    pub fn new(store: Store) -> Self {
        Self { store, busy: Arc::default() }
    }

    /// Returns a receipt only once the batch is committed.
    pub async fn add(&self, writer: Writer, source: &'static str, batch: Batch) -> Result<Receipt> {
        let (sender, outcome) = oneshot::channel();
        {
            let mut busy = lock(&self.busy);
            let queue = busy.entry(writer.account).or_default();
            queue.waiting.push_back(Job { writer, source, batch, outcome: sender });
            if queue.workers < MAX_WORKERS_PER_ACCOUNT && queue.has_work_for(queue.workers) {
                queue.workers += 1;
                tokio::spawn(self.clone().work(writer.account));
            }
        }
        timeout(DEADLINE, outcome).await.ok().and_then(Result::ok).ok_or(StoreError::TimedOut)?
    }

    async fn work(self, account: AccountId) {
        let mut held = HeldConnection::default();
        while let Some(group) = self.next_group(account) {
            // A panic costs its group a 503, and must not cost the queue its worker.
            let _ = AssertUnwindSafe(self.commit(&mut held, group)).catch_unwind().await;
        }
    }

    async fn commit(&self, held: &mut HeldConnection, group: Vec<Job>) {
        let origin = Origin { source: group[0].source, ..Origin::INGEST };
        let batches: Vec<_> = group.iter().map(|job| &job.batch).collect();
        let outcomes: Vec<_> =
            match self.store.add_batches(held, group[0].writer, origin, &batches).await {
                Ok(receipts) => receipts.into_iter().map(Ok).collect(),
                Err(error) => group.iter().map(|_| Err(error.clone())).collect(),
            };
        for (job, outcome) in group.into_iter().zip(outcomes) {
            let _ = job.outcome.send(outcome);
        }
    }

    /// The oldest job and those like it that follow. With too few left, the worker is signed off.
    fn next_group(&self, account: AccountId) -> Option<Vec<Job>> {
        let mut busy = lock(&self.busy);
        let queue = busy.get_mut(&account)?;
        // These were answered 503, and will be sent again.
        queue.waiting.retain(|job| !job.outcome.is_closed());
        let next = queue.waiting.front().filter(|_| queue.has_work_for(queue.workers - 1));
        let Some(kind) = next.map(|job| (job.writer, job.source)) else {
            queue.workers -= 1;
            if queue.workers == 0 {
                busy.remove(&account);
            }
            return None;
        };
        let (mut group, mut items) = (Vec::new(), 0);
        while let Some(job) =
            queue.waiting.pop_front_if(|job| items < FULL_GROUP && (job.writer, job.source) == kind)
        {
            items += job.items();
            group.push(job);
        }
        Some(group)
    }
}
