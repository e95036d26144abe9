//! Claims the jobs that are due, renews their leases while they run, and retries those that fail.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{Id, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::job::Job;
use crate::store::{ClaimedJob, LEASE, Lease, Store, StoreError};

/// These two limits are for each instance.
const MAX_RUNNING: usize = 12;
const MAX_RUNNING_PER_KEY: usize = 4;

/// Polling finds the jobs that another process queued, and those whose time has come.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL_AFTER_ERROR: Duration = Duration::from_secs(5);

/// A job that fails, or takes its process down, this many times is given up.
const MAX_ATTEMPTS: i32 = 8;

/// A stopping server waits this long for its jobs to be handed back.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

struct JobRunner<'a> {
    store: Store,
    kinds: &'a [Arc<dyn Job>],
    stop: CancellationToken,
    tasks: JoinSet<()>,
    concurrency_keys: HashMap<Id, String>,
}

pub async fn run(store: Store, kinds: &[Arc<dyn Job>], stop: CancellationToken) {
    let (tasks, concurrency_keys) = Default::default();
    let mut runner = JobRunner { store, kinds, stop: stop.clone(), tasks, concurrency_keys };
    while stop.run_until_cancelled(runner.step()).await.is_some() {}
    let handed_back = async { while runner.tasks.join_next().await.is_some() {} };
    let _ = timeout(STOP_TIMEOUT, handed_back).await;
}

impl JobRunner<'_> {
    /// Starts every job that may start, and then waits until there may be another.
    async fn step(&mut self) {
        let pause = match self.start_due_jobs().await {
            Ok(()) => POLL_INTERVAL,
            Err(error) => {
                tracing::debug!(%error, "cannot look for jobs");
                POLL_INTERVAL_AFTER_ERROR
            }
        };
        tokio::select! {
            () = sleep(pause) => {}
            () = self.store.until_job_is_added() => {}
            Some(ended) = self.tasks.join_next_with_id() => {
                self.concurrency_keys.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
        }
    }

    /// A kind that only a newer release knows is left for an instance of that release.
    async fn start_due_jobs(&mut self) -> Result<(), StoreError> {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.kind()).collect();
        while self.tasks.len() < MAX_RUNNING {
            let Some(job) = self.store.claim_job(&names, &self.busy_keys()).await? else { break };
            let kind = self.kinds.iter().find(|kind| kind.kind() == job.kind);
            let kind = kind.expect("only these kinds are claimed").clone();
            let key = job.concurrency_key.clone();
            let task = self.tasks.spawn(attempt(self.store.clone(), kind, job, self.stop.clone()));
            self.concurrency_keys.insert(task.id(), key);
        }
        Ok(())
    }

    fn busy_keys(&self) -> Vec<&str> {
        let mut keys: Vec<_> = self.concurrency_keys.values().map(String::as_str).collect();
        keys.sort_unstable();
        let busy = keys.chunk_by(|a, b| a == b).filter(|same| same.len() >= MAX_RUNNING_PER_KEY);
        busy.map(|same| same[0]).collect()
    }
}

async fn attempt(store: Store, kind: Arc<dyn Job>, job: ClaimedJob, stop: CancellationToken) {
    let (name, lease) = (kind.kind(), job.lease);
    let recorded = if job.attempts > MAX_ATTEMPTS {
        tracing::warn!(job = name, "giving up a job that failed {MAX_ATTEMPTS} times");
        store.finish_job(lease).await
    } else {
        let retry_after = tokio::select! {
            outcome = kind.run(&store, &job) => outcome.err().map(|error| {
                tracing::warn!(job = name, "a job failed: {error:#}");
                Duration::from_secs(1 << job.attempts)
            }),
            () = stop.cancelled() => Some(Duration::ZERO),
            () = keep_lease(&store, lease) => return,
        };
        match retry_after {
            Some(delay) => store.retry_job(lease, delay).await,
            None => store.finish_job(lease).await,
        }
    };
    // The job comes due again by itself when its lease runs out.
    if let Err(error) = recorded {
        tracing::debug!(job = name, %error, "cannot record how a job ended");
    }
}

/// Returns only if another worker has taken the job.
async fn keep_lease(store: &Store, lease: Lease) {
    loop {
        sleep(LEASE / 3).await;
        if let Err(StoreError::LeaseLost) = store.renew_lease(lease).await {
            return;
        }
    }
}
