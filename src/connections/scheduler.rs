//! Gives each connection that has work a task of its own, so that a slow service delays no other.

use std::time::Duration;

use chrono::Utc;
use futures_util::FutureExt;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::credential::Secrets;
use super::{Connector, remote};
use crate::client::{Cause, SendError, backoff};
use crate::model::{ConnectionState, Direction};
use crate::store::{ConnectionLease, FailureStreak, LEASE, LeasedConnection, StoreError};

/// This is for each instance.
const MAX_RUNNING: usize = 256;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const WAIT_AFTER_DATABASE_ERROR: Duration = Duration::from_secs(2);

/// A refused credential is tried this often too, since services also refuse good ones now and then.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// A stopping server waits this long for its connections to be handed back.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(super) enum WorkError {
    #[error(transparent)]
    Service(#[from] SendError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Connector {
    /// Polls and relays until `stop`.
    pub async fn run(&self, stop: &CancellationToken) {
        let mut workers = JoinSet::new();
        while stop
            .run_until_cancelled(self.start_due_connections(&mut workers, stop))
            .await
            .is_some()
        {}
        let _ = timeout(STOP_TIMEOUT, async { while workers.join_next().await.is_some() {} }).await;
    }

    async fn start_due_connections(&self, workers: &mut JoinSet<()>, stop: &CancellationToken) {
        sleep(POLL_INTERVAL).await;
        while workers.try_join_next().is_some() {}
        let Some(key_id) = self.key.id() else { return };
        match self.store.lease_due_connections(key_id, MAX_RUNNING - workers.len()).await {
            Ok(claimed) => {
                for connection in claimed {
                    workers.spawn(self.clone().run_leased(connection, stop.clone()));
                }
            }
            Err(error) => {
                tracing::debug!(%error, "cannot look for connections with work");
                sleep(WAIT_AFTER_DATABASE_ERROR).await;
            }
        }
    }

    async fn run_leased(self, connection: LeasedConnection, stop: CancellationToken) {
        let outcome = tokio::select! {
            outcome = self.work(&connection) => outcome,
            () = stop.cancelled() => Ok(Duration::ZERO),
            () = self.keep_lease(connection.lease) => return,
        };
        let wait = match outcome {
            Ok(wait) => Ok(wait),
            Err(WorkError::Service(error)) => self.note_failure(&connection, &error).await,
            Err(WorkError::Store(StoreError::LeaseLost)) => return,
            // If the database fails only at this, the connection must not go on looking well.
            Err(WorkError::Store(error)) => {
                self.note_failure(&connection, &SendError::outage(error)).await
            }
        };
        let wait =
            wait.inspect_err(|error| tracing::debug!(%error, "a connection was interrupted"));
        // If this fails too, the connection comes due by itself when its lease runs out.
        let _ = self
            .store
            .release_connection(connection.lease, wait.unwrap_or(WAIT_AFTER_DATABASE_ERROR))
            .await;
    }

    /// Returns how long the connection may rest.
    async fn work(&self, connection: &LeasedConnection) -> Result<Duration, WorkError> {
        let open =
            |key| Secrets::open(key, connection.lease.id, &connection.url, &connection.secrets);
        let secrets = self.key.existing().and_then(open);
        let secrets = secrets.ok_or_else(|| SendError::credential("its credential is damaged"))?;
        let origin = self.store.account_with_id(connection.lease.account).await?.remote_id();
        let outcome = match connection.direction {
            Direction::In => self.poll(connection, &secrets, origin).await,
            Direction::Out => self.relay(connection, &secrets, origin).await,
        };
        let Err(WorkError::Service(error)) = outcome else { return outcome };
        let reason = secrets.credential.hide_in(connection.kind, remote::explain(&error));
        Err(SendError::new(error.cause, reason).into())
    }

    async fn note_failure(
        &self,
        connection: &LeasedConnection,
        error: &SendError,
    ) -> Result<Duration, StoreError> {
        let state = match error.cause {
            Cause::Credential => ConnectionState::NeedsSignIn,
            Cause::Outage { .. } => ConnectionState::Failing,
        };
        let streak = self.store.note_failure(connection.lease, state, &error.reason).await?;
        if streak.failures == 1 {
            let (id, kind) = (connection.lease.id, connection.kind.key());
            tracing::warn!(connection = %id, kind, "a connection failed, and keeps what waits: {error}");
        }
        Ok(wait_after(error.cause, &streak))
    }

    /// Returns only if the connection has been changed, removed or taken by another worker.
    async fn keep_lease(&self, lease: ConnectionLease) {
        while !matches!(
            sleep(LEASE / 3).then(|()| self.store.renew_connection_lease(lease)).await,
            Err(StoreError::LeaseLost)
        ) {}
    }
}

/// The client's backoff, which grows further once an outage or a daily limit has lasted for hours.
fn wait_after(cause: Cause, FailureStreak { failures, failing_since }: &FailureStreak) -> Duration {
    let Cause::Outage { retry_after } = cause else { return LONGEST_WAIT };
    let step =
        backoff::next(failures.unsigned_abs() - 1, retry_after, LONGEST_WAIT, rand::random());
    let failing_for = (Utc::now() - failing_since).to_std().unwrap_or_default();
    step.wait.max(failing_for / 60).min(LONGEST_WAIT)
}
