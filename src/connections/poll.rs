//! One poll of a service that plays are fetched from.

use std::time::Duration;

use super::Connector;
use super::credential::Secrets;
use super::remote::{self, off_thread};
use super::scheduler::TurnError;
use crate::store::Turn;

impl Connector {
    /// A failure moves nothing, since the bookmark is stored only with the plays.
    pub(super) async fn poll(&self, turn: &Turn, secrets: &Secrets) -> Result<Duration, TurnError> {
        let (source, bookmark) = (remote::source(turn, secrets)?, turn.bookmark.clone());
        let fetched = off_thread(move || source.fetch(&bookmark.unwrap_or_default())).await??;
        let sender = (turn.kind.key(), turn.sender.as_deref().unwrap_or_default());
        self.ingest.add_polled(turn.lease, sender, fetched.polled).await?;
        let every_seconds = turn.every_seconds.filter(|_| !fetched.has_more).unwrap_or(0);
        Ok(Duration::from_secs(every_seconds.unsigned_abs().into()))
    }
}
