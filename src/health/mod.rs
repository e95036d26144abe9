//! Noticing that plays have stopped arriving or leaving, and telling somebody.

mod problems;
mod push;
mod silence;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::problems::{Problem, ProblemKind};
pub use self::push::post_test;
use crate::connections::Connector;
use crate::ingest::Ingest;
use crate::store::{Account, Store, StoreError};

/// It is cheap to clone.
#[derive(Clone)]
pub struct Health {
    store: Store,
    ingest: Ingest,
    connector: Connector,
}

#[derive(Serialize, ToSchema)]
pub struct ProblemList {
    pub problems: Vec<Problem>,
}

impl Health {
    pub fn new(store: Store, ingest: Ingest, connector: Connector) -> Self {
        Self { store, ingest, connector }
    }

    /// Problems are worked out from the present state each time, so none can outlive its cause.
    pub async fn problems(&self, account: &Account) -> Result<ProblemList, StoreError> {
        // A read-only database still has problems to show.
        let _ = self.ingest.save_sync_log().await;
        let (store, now) = (&self.store, chrono::Utc::now());
        let mut problems = Vec::new();
        let tokens = store.old_tokens_in_use(account.id).await?;
        problems.extend(tokens.iter().map(Problem::old_token));
        let senders = store.active_senders(account.id).await?;
        problems.extend(senders.iter().filter_map(|sender| Problem::silent(sender, now)));
        problems.extend(store.rejected_plays(account.id).await?.iter().map(Problem::rejected));
        let connections = self.connector.list(account.id).await?.connections;
        problems.extend(connections.iter().filter_map(|it| Problem::connection(it, now)));
        problems.extend(store.backup_failure_for(account.id).await?.iter().map(Problem::backup));
        if problems.iter().any(|problem| problem.kind.can_be_dismissed()) {
            let dismissed = store.dismissed_problems(account.id).await?;
            problems.retain(|problem| !dismissed.contains(&problem.id));
        }
        Ok(ProblemList { problems })
    }

    pub async fn dismiss(&self, account: &Account, id: Uuid) -> Result<(), StoreError> {
        let problems = self.problems(account).await?.problems;
        if !problems.iter().any(|problem| problem.id == id && problem.kind.can_be_dismissed()) {
            return Err(StoreError::NotFound("such problem that can be dismissed".to_owned()));
        }
        self.store.dismiss_problem(account.id, id).await
    }
}
