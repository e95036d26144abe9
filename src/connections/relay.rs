//! Passing an account's listens on. The server is the phone here, and keeps the table's promise.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::Connector;
use super::credential::Secrets;
use super::remote::{self, Answer, Destination, off_thread};
use super::scheduler::WorkError;
use crate::client::SendError;
use crate::client::verdict::Verdict;
use crate::model::RemoteId;
use crate::store::{LeasedConnection, Queued};

/// No service is waited for longer between two requests, whatever it asks.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// How many new plays are queued before the service has answered, and between two of its answers.
/// A flood must not keep the worker from ever sending.
const QUEUED_AT_FIRST: i64 = 2000;
const QUEUED_AT_MOST: i64 = 200_000;

struct Relay<'a> {
    connector: &'a Connector,
    connection: &'a LeasedConnection,
    secrets: &'a Secrets,
    destination: Arc<dyn Destination>,
    /// It is halved while a refused play is being looked for.
    batch_size: usize,
}

impl Connector {
    /// Sends until nothing waits, or the service fails.
    pub(super) async fn relay(
        &self,
        connection: &LeasedConnection,
        secrets: &Secrets,
        origin: RemoteId,
    ) -> Result<Duration, WorkError> {
        let destination = remote::destination(connection, secrets, origin)?;
        let batch_size = destination.batch_size();
        let mut relay = Relay { connector: self, connection, secrets, destination, batch_size };
        let outcome = relay.drain().await;
        let session = relay.destination.session();
        if let Some(key) = self.key.existing().filter(|_| session != secrets.session) {
            let renewed = Secrets { session, ..secrets.clone() };
            let sealed = renewed.seal(key, connection.lease.id, &connection.url);
            self.store.save_secrets(connection.lease, &sealed).await?;
        }
        outcome.map(|()| Duration::ZERO)
    }
}

impl Relay<'_> {
    /// What was tried before goes first. So while a service is down, new plays cost no work at all.
    async fn drain(&mut self) -> Result<(), WorkError> {
        let (store, lease) = (&self.connector.store, self.connection.lease);
        if self.connection.is_failing && !self.send_oldest().await? {
            store.note_recovery(lease).await?;
        }
        let mut most = if self.connection.is_failing { QUEUED_AT_MOST } else { QUEUED_AT_FIRST };
        loop {
            store.unpack_batches(lease, most).await?;
            most = QUEUED_AT_MOST;
            let has_sent = self.send_oldest().await?;
            self.pass_on_now_playing().await?;
            if !has_sent {
                return Ok(());
            }
        }
    }

    /// Returns false if nothing waits.
    async fn send_oldest(&mut self) -> Result<bool, WorkError> {
        let (store, destination) = (&self.connector.store, self.destination.clone());
        let encode = |listen: &_| destination.encode(listen);
        let Some(batch) =
            store.next_to_relay(self.connection.lease, self.batch_size, &encode).await?
        else {
            return Ok(false);
        };
        if batch.is_empty() {
            return Ok(true);
        }
        let payloads: Vec<_> = batch.iter().map(|queued| queued.payload.clone()).collect();
        let (answer, pause) = off_thread(move || destination.send(&payloads)).await?;
        match answer {
            Answer::ForAll(Verdict::Refused(_)) if batch.len() > 1 => {
                self.batch_size = batch.len().div_ceil(2);
            }
            Answer::ForAll(verdict) => self.settle(&batch, vec![verdict; batch.len()]).await?,
            Answer::ForEach(verdicts) => self.settle(&batch, verdicts).await?,
        }
        if !pause.is_zero() {
            sleep(pause.min(LONGEST_PAUSE)).await;
        }
        Ok(true)
    }

    async fn settle(&mut self, batch: &[Queued], verdicts: Vec<Verdict>) -> Result<(), WorkError> {
        let (mut delivered, mut refused, mut kept) = (Vec::new(), Vec::new(), None::<SendError>);
        for (queued, verdict) in batch.iter().zip(verdicts) {
            match verdict {
                Verdict::Delivered { .. } => delivered.push(queued),
                Verdict::Refused(why) => refused
                    .push((queued, self.secrets.credential.hide_in(self.connection.kind, why))),
                Verdict::Keep(error) => kept = Some(error),
            }
        }
        if !refused.is_empty() {
            self.batch_size = self.destination.batch_size();
        }
        if !(delivered.is_empty() && refused.is_empty()) {
            self.connector.store.settle(self.connection.lease, &delivered, &refused).await?;
        }
        kept.map_or(Ok(()), |error| Err(error.into()))
    }

    /// It is tried once, since it would be stale by a second try.
    async fn pass_on_now_playing(&self) -> Result<(), WorkError> {
        let (store, lease) = (&self.connector.store, self.connection.lease);
        if store.take_now_playing_change(lease).await?
            && let Some(playing) = store.now_playing(lease.account).await?
        {
            let destination = self.destination.clone();
            off_thread(move || destination.announce(&playing.track, playing.ends_at())).await?;
        }
        Ok(())
    }
}
