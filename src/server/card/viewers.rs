//! Who is watching a card live.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, Semaphore, watch};

use crate::card::Card;
use crate::store::AccountName;

/// `None` until the first poll.
pub(super) type Latest = Option<Arc<Card>>;

#[derive(Default)]
pub(super) struct WatchedCard {
    pub(super) latest: watch::Sender<Latest>,
    pub(super) version: Option<i64>,
    pub(super) has_changed: Arc<Notify>,
}

pub struct Viewers {
    pub(super) watched: Mutex<HashMap<AccountName, WatchedCard>>,
    pub(super) permits: Arc<Semaphore>,
    max_viewers: usize,
}

impl Viewers {
    pub fn new(max_viewers: usize) -> Self {
        Self {
            watched: Mutex::default(),
            permits: Arc::new(Semaphore::new(max_viewers)),
            max_viewers,
        }
    }

    pub fn count(&self) -> usize {
        self.max_viewers - self.permits.available_permits()
    }
}
