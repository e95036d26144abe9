//! Group commit: batches that overlap in time share a transaction. That makes single plays cheap,
//! and keeps an account's flood to a few connections.
//!
//! Batches of a few plays first try a queue that all accounts share. If its commit cannot store
//! them all at once, each moves to its own account's queue, so that none fails for another's sake.

use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::time::timeout;
use uuid::Uuid;

use crate::model::{Batch, Provenance};
use crate::mutex::lock;
use crate::store::{
    AccountId, BatchWrite, Bearer, HeldConnection, SHORT_LIMIT, Store, StoreError, Writer,
};
use crate::wire::Receipt;

/// One commit is prepared while the other waits for the disk. More only delay the other accounts.
const MAX_WORKERS_PER_QUEUE: usize = 2;

/// Fewer items than this are stored sooner by waiting for the commit under way and sharing the next.
const WORTH_A_WORKER: usize = 100;

/// A commit takes no further batch once it has this many items. A larger one stores plays no
/// faster, and other accounts' commits wait while its write-ahead log is flushed.
const FULL_COMMIT: usize = 200;

/// A larger batch gains little from the shared queue, and would slow the others in it.
const MAX_SHARED_PLAYS: usize = 10;

#[derive(Clone)]
pub struct GroupCommit {
    store: Store,
    queues: Arc<Mutex<HashMap<QueueId, Queue>>>,
    max_workers: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum QueueId {
    Shared,
    Of(AccountId),
}

/// A queue exists only while it has a worker.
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

/// The batches of one token and one source that are in a commit, oldest first.
struct Group {
    batches: Vec<PendingBatch>,
    provenance: Provenance,
}

impl GroupCommit {
    pub fn new(store: Store) -> Self {
        // A small pool must still have a connection left for the other accounts.
        let max_workers = (store.write_connections() - 1).clamp(1, MAX_WORKERS_PER_QUEUE);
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
        let may_share = batch.plays.len() <= MAX_SHARED_PLAYS
            && batch.song_stats.is_empty()
            && writer.origin.is_none();
        let queue = if may_share { QueueId::Shared } else { QueueId::Of(writer.account) };
        self.enqueue(queue, [PendingBatch { writer, sender, source, batch, reply }]);
        timeout(SHORT_LIMIT, outcome).await.ok().and_then(Result::ok).ok_or(StoreError::TimedOut)?
    }

    fn enqueue(&self, id: QueueId, batches: impl IntoIterator<Item = PendingBatch>) {
        let mut queues = lock(&self.queues);
        let queue = queues.entry(id).or_default();
        queue.waiting.extend(batches);
        if queue.workers < self.max_workers && queue.needs_worker(queue.workers) {
            queue.workers += 1;
            tokio::spawn(self.clone().work(id));
        }
    }

    async fn work(self, id: QueueId) {
        let mut held = HeldConnection::default();
        while let Some(groups) = self.next_commit(id) {
            // A panic costs its batches a 503, and must not cost the queue its worker.
            let _ = AssertUnwindSafe(self.commit(id, &mut held, groups)).catch_unwind().await;
        }
    }

    /// `None` means that the worker is no longer needed, and has been counted out.
    fn next_commit(&self, id: QueueId) -> Option<Vec<Group>> {
        let mut queues = lock(&self.queues);
        let queue = queues.get_mut(&id)?;
        // These were answered 503, and will be sent again.
        queue.waiting.retain(|pending| !pending.reply.is_closed());
        if !queue.waiting.is_empty() && queue.needs_worker(queue.workers - 1) {
            return Some(queue.take_groups());
        }
        queue.workers -= 1;
        if queue.workers == 0 {
            queues.remove(&id);
        }
        None
    }

    async fn commit(&self, id: QueueId, held: &mut HeldConnection, groups: Vec<Group>) {
        if id != QueueId::Shared {
            for group in groups {
                let new_ids = self.store.add_batch(held, &group.write()).await;
                group.answer(new_ids);
            }
            return;
        }
        let writes: Vec<_> = groups.iter().map(Group::write).collect();
        match self.store.add_batches_together(held, &writes).await {
            Ok(Some(new_ids)) => {
                groups.into_iter().zip(new_ids).for_each(|(group, ids)| group.answer(Ok(ids)))
            }
            Ok(None) | Err(_) => {
                groups
                    .into_iter()
                    .for_each(|group| self.enqueue(QueueId::Of(group.account()), group.batches));
            }
        }
    }
}

impl Queue {
    /// A queue always gets one worker, and gets more only while enough items are waiting.
    fn needs_worker(&self, other_workers: usize) -> bool {
        other_workers == 0
            || self.waiting.iter().map(PendingBatch::items).sum::<usize>() >= WORTH_A_WORKER
    }

    /// Takes the oldest batches, as a group for each account in the order of their ids. Those of an
    /// account's other tokens and sources stay at the front.
    fn take_groups(&mut self) -> Vec<Group> {
        let (mut groups, mut left, mut items) = (Vec::<Group>::new(), Vec::new(), 0);
        while let Some(next) = self.waiting.pop_front_if(|_| items < FULL_COMMIT) {
            items += next.items();
            match groups.binary_search_by_key(&next.writer.account, Group::account) {
                Err(place) => groups.insert(place, Group::new(next)),
                Ok(place) if groups[place].batches[0].origin() == next.origin() => {
                    groups[place].batches.push(next)
                }
                Ok(_) => left.push(next),
            }
        }
        left.into_iter().rev().for_each(|batch| self.waiting.push_front(batch));
        groups
    }
}

impl PendingBatch {
    fn items(&self) -> usize {
        self.batch.plays.len() + self.batch.song_stats.len()
    }

    fn origin(&self) -> (Writer, &str) {
        (self.writer, self.source)
    }
}

impl Group {
    fn new(first: PendingBatch) -> Self {
        let provenance = Provenance {
            source: first.source.to_owned(),
            sender: Some(first.sender.clone()),
            received_at: Some(Utc::now()),
            ..Provenance::default()
        };
        Self { batches: vec![first], provenance }
    }

    fn account(&self) -> AccountId {
        self.batches[0].writer.account
    }

    fn write(&self) -> BatchWrite<'_> {
        let batches = || self.batches.iter().map(|pending| &pending.batch);
        BatchWrite {
            writer: self.batches[0].writer,
            plays: batches()
                .flat_map(|batch| &batch.plays)
                .map(|play| (play, &self.provenance))
                .collect(),
            song_stats: batches().flat_map(|batch| &batch.song_stats).collect(),
            import_id: None,
            sent_at: None,
        }
    }

    /// Each request gets the receipt that it would have got had they been stored one by one.
    fn answer(self, mut new_ids: Result<HashSet<Uuid>, StoreError>) {
        for PendingBatch { batch, reply, .. } in self.batches {
            let receipt = new_ids.as_mut().map_err(|error| error.clone()).map(|new_ids| {
                let inserted = batch.plays.iter().filter(|play| new_ids.remove(&play.id)).count();
                Receipt::new(batch.plays.len(), inserted, batch.song_stats.len())
            });
            let _ = reply.send(receipt);
        }
    }
}
