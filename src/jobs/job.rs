//! What the runner asks of a kind of job.

use futures_util::future::BoxFuture;

use crate::store::{ClaimedJob, Store};

pub trait Job: Send + Sync {
    /// The name is stored with each job, so it must never change.
    fn kind(&self) -> &'static str;

    /// A job can run more than once, and can be dropped at any `await`. It must pass its lease with
    /// every write. After an error it is tried again.
    fn run<'a>(
        &'a self,
        store: &'a Store,
        job: &'a ClaimedJob,
    ) -> BoxFuture<'a, anyhow::Result<()>>;
}
