//! Without this job, a looked-up cover would keep the name of an album whose plays were deleted.

use futures_util::future::BoxFuture;

use crate::jobs::job::Job;
use crate::store::{ClaimedJob, Store};

pub struct PruneCovers;

impl Job for PruneCovers {
    fn kind(&self) -> &'static str {
        "prune_covers"
    }

    fn run<'a>(
        &'a self,
        store: &'a Store,
        job: &'a ClaimedJob,
    ) -> BoxFuture<'a, anyhow::Result<()>> {
        Box::pin(async { Ok(store.prune_lookups(job.lease).await?) })
    }
}
