//! Group commit: the batches of one token that overlap in time share a transaction. That makes
//! single plays cheap, and keeps an account's flood to a few connections.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::model::{Batch, Provenance};
use crate::mutex::lock;
use crate::store::{
    AccountId, BatchWrite, Bearer, HeldConnection, SHORT_LIMIT, Store, StoreError, Writer,
};
use crate::wire::Receipt;

const MAX_WORKERS_PER_ACCOUNT: usize = 3;

/// Fewer items than this are stored sooner by waiting for the commit under way and sharing the next.
const WORTH_A_WORKER: usize = 100;

/// A group takes no further batch once it has this many items.
const FULL_GROUP: usize = 1000;

#[derive(Clone)]
pub struct GroupCommit {
    store: Store,
    queues: Arc<Mutex<HashMap<AccountId, Queue>>>,
    max_workers: usize,
}

/// An account has a queue only while it has a worker.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<PendingBatch>,
    workers: usize,
}

struct PendingBatch {
    writer: Writer,
    sender: String,
    source: &'static str,
    batch: Batch,
    reply: oneshot::Sender<Result<Receipt, StoreError>>,
}

impl Queue {
    /// An account always gets one worker, and gets more only while enough items are waiting.
    fn needs_worker(&self, other_workers: usize) -> bool {
        other_workers == 0
            || self.waiting.iter().map(PendingBatch::items).sum::<usize>() >= WORTH_A_WORKER
    }
}

impl PendingBatch {
    fn items(&self) -> usize {
        self.batch.plays.len() + self.batch.song_stats.len()
    }
}

impl GroupCommit {
    pub fn new(store: Store) -> Self {
        // A small pool must still have a connection left for the other accounts.
        let max_workers = (store.write_connections() - 1).clamp(1, MAX_WORKERS_PER_ACCOUNT);
        Self { store, queues: Arc::default(), max_workers }
    }

    pub async fn add(
        &self,
        bearer: &Bearer,
        source: &'static str,
        batch: Batch,
    ) -> Result<Receipt, StoreError> {
        let (reply, outcome) = oneshot::channel();
        let (writer, sender) = (Writer::from(bearer), bearer.sender.clone());
        {
            let mut queues = lock(&self.queues);
            let queue = queues.entry(writer.account).or_default();
            queue.waiting.push_back(PendingBatch { writer, sender, source, batch, reply });
            if queue.workers < self.max_workers && queue.needs_worker(queue.workers) {
                queue.workers += 1;
                tokio::spawn(self.clone().work(writer.account));
            }
        }
        timeout(SHORT_LIMIT, outcome).await.ok().and_then(Result::ok).ok_or(StoreError::TimedOut)?
    }

    async fn work(self, account: AccountId) {
        let mut held = HeldConnection::default();
        while let Some(group) = self.next_group(account) {
            // A panic costs its group a 503, and must not cost the queue its worker.
            let _ = AssertUnwindSafe(self.commit(&mut held, group)).catch_unwind().await;
        }
    }

    /// The group has one token and one source. Each request gets the receipt that it would have
    /// got had they been stored one by one.
    async fn commit(&self, held: &mut HeldConnection, group: Vec<PendingBatch>) {
        let provenance = Provenance {
            source: group[0].source.to_owned(),
            sender: Some(group[0].sender.clone()),
            received_at: Some(Utc::now()),
            ..Provenance::default()
        };
        let (mut plays, mut song_stats) = (Vec::new(), Vec::new());
        for PendingBatch { batch, .. } in &group {
            plays.extend(batch.plays.iter().map(|play| (play, &provenance)));
            song_stats.extend(&batch.song_stats);
        }
        let writer = group[0].writer;
        let write = BatchWrite { writer, plays, song_stats, import_id: None, sent_at: None };
        let mut new_ids = self.store.add_batch(held, &write).await;

        for PendingBatch { batch, reply, .. } in group {
            let receipt = new_ids.as_mut().map_err(|error| error.clone()).map(|new_ids| {
                let inserted = batch.plays.iter().filter(|play| new_ids.remove(&play.id)).count();
                Receipt::new(batch.plays.len(), inserted, batch.song_stats.len())
            });
            let _ = reply.send(receipt);
        }
    }

    /// Takes the oldest request and those of the same token and source that follow it. `None`
    /// means that the worker is no longer needed, and has been counted out.
    fn next_group(&self, account: AccountId) -> Option<Vec<PendingBatch>> {
        let mut queues = lock(&self.queues);
        let queue = queues.get_mut(&account)?;
        // These were answered 503, and will be sent again.
        queue.waiting.retain(|request| !request.reply.is_closed());
        let origin_of = |request: &PendingBatch| (request.writer, request.source);
        let next = queue.waiting.front().filter(|_| queue.needs_worker(queue.workers - 1));
        let Some(origin) = next.map(origin_of) else {
            queue.workers -= 1;
            if queue.workers == 0 {
                queues.remove(&account);
            }
            return None;
        };
        let (mut group, mut items) = (Vec::new(), 0);
        while let Some(request) =
            queue.waiting.pop_front_if(|next| items < FULL_GROUP && origin_of(next) == origin)
        {
            items += request.items();
            group.push(request);
        }
        Some(group)
    }
}
