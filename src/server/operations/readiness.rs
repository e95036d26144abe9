//! The readiness probe. Anybody may ask for it and it writes to disk, so it is single flight: those
//! who ask while one is running share its result.

use std::time::Instant;

use tokio::sync::Mutex;

use crate::store::{Store, StoreError};

type Outcome = Result<(), StoreError>;

/// It holds the last probe's outcome, with the time when that ended.
#[derive(Default)]
pub struct Readiness(Mutex<Option<(Instant, Outcome)>>);

impl Readiness {
    pub async fn probe(&self, store: &Store) -> Outcome {
        let asked_at = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((_, outcome)) = last.as_ref().filter(|(ended_at, _)| *ended_at > asked_at) {
            return outcome.clone();
        }
        let outcome = store.probe_writes().await;
        *last = Some((Instant::now(), outcome.clone()));
        outcome
    }
}
