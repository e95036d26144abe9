//! Limits on a spool's size, its entries' age and its rate of sending.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Limits are saved with the spool, since another profile's command may start its drainer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most writes in any 60 seconds; 0 for no limit.
    pub pace: u32,
    pub max_items: u32,
    pub max_age_seconds: Option<u32>,
    pub give_up_seconds: u32,
    pub http_timeout_seconds: u32,
}

impl Limits {
    pub const FOR_SERVER: Self = Self {
        pace: 0,
        max_items: 500,
        max_age_seconds: None,
        give_up_seconds: 600,
        http_timeout_seconds: 30,
    };

    pub const FOR_PDS: Self =
        Self { pace: 5, max_items: 1000, max_age_seconds: Some(86_400), ..Self::FOR_SERVER };

    pub fn give_up(&self) -> Duration {
        Duration::from_secs(self.give_up_seconds.into())
    }

    pub fn http_timeout(&self) -> Duration {
        Duration::from_secs(self.http_timeout_seconds.into())
    }
}
