//! The settings that one command was given.

use std::time::Duration;

use super::Limits;
use super::atproto::Nsid;

pub struct Settings {
    pub pace: Option<u32>,
    pub max_items: Option<u32>,
    pub max_age_seconds: Option<u32>,
    pub give_up_seconds: Option<u32>,
    pub http_timeout_seconds: Option<u32>,
    /// A limit that was not given returns to its default, and does not stay as it was saved. This
    /// is for the commands that queue plays: a `status` typed in a shell lacks a hook's variables.
    pub resets_limits: bool,
    /// Plays go to this collection on a PDS.
    pub play_collection: Nsid,
}

impl Settings {
    pub(super) fn limits(&self, saved: Option<Limits>, defaults: Limits) -> Limits {
        let base = saved.filter(|_| !self.resets_limits).unwrap_or(defaults);
        Limits {
            pace: self.pace.unwrap_or(base.pace),
            max_items: self.max_items.unwrap_or(base.max_items),
            max_age_seconds: self.max_age_seconds.or(base.max_age_seconds),
            give_up_seconds: self.give_up_seconds.unwrap_or(base.give_up_seconds),
            http_timeout_seconds: self.http_timeout_seconds.unwrap_or(base.http_timeout_seconds),
        }
    }

    pub fn http_timeout(&self) -> Duration {
        self.limits(None, Limits::FOR_SERVER).http_timeout()
    }
}
