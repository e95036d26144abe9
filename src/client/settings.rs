//! What one command was told. What it was not told depends on the destination.

use std::time::Duration;

use super::Limits;
use super::atproto::Nsid;

pub struct Settings {
    pub pace: Option<u32>,
    pub max_items: Option<u32>,
    pub max_age_seconds: Option<u32>,
    pub give_up_seconds: u32,
    pub http_timeout_seconds: u32,
    /// Where plays go on a PDS.
    pub play_collection: Nsid,
}

impl Settings {
    pub(super) fn limits(&self, defaults: Limits) -> Limits {
        Limits {
            pace: self.pace.unwrap_or(defaults.pace),
            max_items: self.max_items.unwrap_or(defaults.max_items),
            max_age_seconds: self.max_age_seconds.or(defaults.max_age_seconds),
            give_up_seconds: self.give_up_seconds,
            http_timeout_seconds: self.http_timeout_seconds,
        }
    }

    pub fn http_timeout(&self) -> Duration {
        Duration::from_secs(self.http_timeout_seconds.into())
    }
}
