//! Record keys. The last one is kept on disk, so that they rise whatever the clock does.

use std::io;

use chrono::Utc;

use super::{EntryState, Spool};
use crate::client::atproto::Tid;
use crate::client::stored;

impl Spool {
    pub(in crate::client) fn reserve_keys(
        &self,
        count: usize,
    ) -> io::Result<impl Iterator<Item = Tid> + use<>> {
        let mut micros = 0..0;
        if count > 0 {
            let _entries = self.lock_entries()?;
            let file = self.folder.join("last-key.json");
            let saved = stored::load::<i64>(&file).ok().flatten();
            // The queue also counts, since entries may have moved in or the file may be damaged.
            let queued = self.names(EntryState::Queued)?.last().map(|name| name.position);
            let first = first_free(saved.max(queued), Utc::now().timestamp_micros());
            micros = first..first.saturating_add(count as i64);
            self.state_dir.temp_folder().replace(&file, &stored::encode(&(micros.end - 1))?)?;
        }
        let clock = rand::random();
        Ok(micros.map(move |micros| Tid::new(micros, clock)))
    }
}

/// The clock alone would repeat itself within a microsecond, and reorder when it steps back.
pub(super) fn first_free(last: Option<i64>, now: i64) -> i64 {
    last.map_or(now, |last| now.max(last.saturating_add(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_follows_the_last_when_the_clock_stands_still_or_steps_back() {
        for (last, now, next) in [(None, 7, 7), (Some(5), 7, 7), (Some(7), 7, 8), (Some(9), 7, 10)]
        {
            assert_eq!(first_free(last, now), next);
        }
    }
}
