//! Every write leaves a mark on its day, and only reading a chart removes marks. This job keeps
//! them to one a day where nobody reads one.

use futures_util::future::BoxFuture;

use super::job::Job;
use crate::store::{ClaimedJob, Store};

pub struct CompactChangedDays;

impl Job for CompactChangedDays {
    fn kind(&self) -> &'static str {
        "compact_changed_days"
    }

    fn run<'a>(
        &'a self,
        store: &'a Store,
        job: &'a ClaimedJob,
    ) -> BoxFuture<'a, anyhow::Result<()>> {
        Box::pin(async { Ok(store.compact_changed_days(job.lease).await?) })
    }
}
