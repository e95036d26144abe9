//! A spool pauses when its sign-in is refused. It leaves one notice, and its entries do not expire.

use std::io;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Spool;
use crate::client::stored;

const PAUSE: &str = "pause.json";

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pause {
    Ongoing,
    EndedAt(DateTime<Utc>),
}

impl Spool {
    pub(in crate::client) fn pause(&self, notice: &str) -> io::Result<()> {
        if self.last_pause() == Some(Pause::Ongoing) {
            return Ok(());
        }
        self.state_dir.notices().leave_as(&self.pause_notice(), notice);
        self.save_pause(&Pause::Ongoing)
    }

    pub(in crate::client) fn resume(&self) -> io::Result<()> {
        if self.last_pause() != Some(Pause::Ongoing) {
            return Ok(());
        }
        self.state_dir.notices().withdraw(&self.pause_notice());
        self.save_pause(&Pause::EndedAt(Utc::now()))
    }

    pub(super) fn was_paused_since(&self, time: DateTime<Utc>) -> bool {
        self.last_pause().is_some_and(|pause| match pause {
            Pause::Ongoing => true,
            Pause::EndedAt(end) => end >= time,
        })
    }

    pub(super) fn pause_notice(&self) -> String {
        format!("pause-{}", self.id.as_str())
    }

    fn last_pause(&self) -> Option<Pause> {
        stored::load(&self.folder.join(PAUSE)).ok()?
    }

    fn save_pause(&self, pause: &Pause) -> io::Result<()> {
        self.state_dir.temp_folder().replace(&self.folder.join(PAUSE), &stored::encode(pause)?)
    }
}
