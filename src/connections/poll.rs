//! One poll of a service that plays are fetched from.

use std::time::Duration;

use super::Connector;
use super::credential::Secrets;
use super::remote::{self, off_thread};
use super::scheduler::WorkError;
use crate::model::RemoteId;
use crate::store::LeasedConnection;

impl Connector {
    /// A failure moves nothing, since the bookmark is stored only with the plays.
    pub(super) async fn poll(
        &self,
        connection: &LeasedConnection,
        secrets: &Secrets,
        origin: RemoteId,
    ) -> Result<Duration, WorkError> {
        let (source, bookmark) =
            (remote::source(connection, secrets, origin)?, connection.bookmark.clone());
        let fetched = off_thread(move || source.fetch(&bookmark.unwrap_or_default())).await??;
        let sender = (connection.kind.key(), connection.sender.as_deref().unwrap_or_default());
        self.ingest.add_polled(connection.lease, sender, fetched.polled).await?;
        let every_seconds = connection.every_seconds.filter(|_| !fetched.has_more).unwrap_or(0);
        Ok(Duration::from_secs(every_seconds.unsigned_abs().into()))
    }
}
