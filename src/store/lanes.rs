//! Storing the batches that arrive over HTTP. Those of one account that overlap share a commit,
//! which makes single plays cheap and keeps a flood to three connections.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::pool::{DEADLINE, Lease};
use super::{AccountId, Origin, Result, Store, StoreError, Writer};
use crate::mutex::lock;
use crate::wire::{Batch, Receipt};

const MAX_WORKERS_PER_LANE: usize = 3;

/// Fewer items than this are stored sooner by waiting for the commit under way and sharing the next.
const WORTH_A_WORKER: usize = 100;

/// A group takes no further batch once it has this many items.
const FULL_GROUP: usize = 1000;

#[derive(Clone)]
pub struct Lanes {
    store: Store,
    busy: Arc<Mutex<HashMap<AccountId, Lane>>>,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Job>,
    workers: usize,
}

struct Job {
    writer: Writer,
    source: &'static str,
    batch: Batch,
    outcome: oneshot::Sender<Result<Receipt>>,
}

impl Lane {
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

impl Lanes {
    pub fn new(store: Store) -> Self {
        Self { store, busy: Arc::default() }
    }

    /// Returns a receipt only once the batch is committed.
    pub async fn add(&self, writer: Writer, source: &'static str, batch: Batch) -> Result<Receipt> {
        let (sender, outcome) = oneshot::channel();
        {
            let mut busy = lock(&self.busy);
            let lane = busy.entry(writer.account).or_default();
            lane.waiting.push_back(Job { writer, source, batch, outcome: sender });
            if lane.workers < MAX_WORKERS_PER_LANE && lane.has_work_for(lane.workers) {
                lane.workers += 1;
                tokio::spawn(self.clone().work(writer.account));
            }
        }
        timeout(DEADLINE, outcome).await.ok().and_then(Result::ok).ok_or(StoreError::TimedOut)?
    }

    async fn work(self, account: AccountId) {
        let mut lease = Lease::default();
        while let Some(group) = self.next_group(account) {
            // A panic costs its group a 503, and must not cost the lane its worker.
            let _ = AssertUnwindSafe(self.commit(&mut lease, group)).catch_unwind().await;
        }
    }

    async fn commit(&self, lease: &mut Lease, group: Vec<Job>) {
        let origin = Origin { source: group[0].source, ..Origin::INGEST };
        let batches: Vec<_> = group.iter().map(|job| &job.batch).collect();
        let outcomes: Vec<_> =
            match self.store.add_batches(lease, group[0].writer, origin, &batches).await {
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
        let lane = busy.get_mut(&account)?;
        // These were answered 503, and will be sent again.
        lane.waiting.retain(|job| !job.outcome.is_closed());
        let next = lane.waiting.front().filter(|_| lane.has_work_for(lane.workers - 1));
        let Some(kind) = next.map(|job| (job.writer, job.source)) else {
            lane.workers -= 1;
            if lane.workers == 0 {
                busy.remove(&account);
            }
            return None;
        };
        let (mut group, mut items) = (Vec::new(), 0);
        while let Some(job) =
            lane.waiting.pop_front_if(|job| items < FULL_GROUP && (job.writer, job.source) == kind)
        {
            items += job.items();
            group.push(job);
        }
        Some(group)
    }
}
