//! Who is watching a card live.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{Semaphore, watch};

use crate::card::Card;
use crate::store::AccountName;

/// `None` until the first poll.
pub(super) type Latest = Option<Arc<Card>>;

pub struct Viewers {
    pub(super) watched: Mutex<HashMap<AccountName, watch::Sender<Latest>>>,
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
