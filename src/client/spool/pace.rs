//! The times of the last minute's writes, on disk so that the pace holds across processes.

use std::io;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};

use super::Spool;
use crate::client::stored;

const WINDOW: TimeDelta = TimeDelta::seconds(60);
/// A wait checks this often whether the pace has changed or the spool is gone.
const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Spool {
    /// Waits until the pace allows a write. Returns false if that needs a wait that is not allowed.
    pub(in crate::client) fn wait_for_pace(&self, may_wait: bool) -> bool {
        let started = Instant::now();
        loop {
            let left = match self.limits().pace {
                0 => Duration::ZERO,
                pace => wait(&self.recent_writes(), pace, Utc::now()),
            };
            // One window is enough, however far the clock has stepped back.
            if left.is_zero() || started.elapsed().as_secs_f64() >= WINDOW.as_seconds_f64() {
                return true;
            }
            // Only a new write clears future-dated ones, so they must not block it for ever.
            if !may_wait && self.recent_writes().iter().all(|write| *write <= Utc::now()) {
                return false;
            }
            sleep(left.min(LOOK_EVERY));
        }
    }

    pub(in crate::client) fn count_write(&self, pace: u32) -> io::Result<()> {
        if pace == 0 {
            return Ok(());
        }
        let now = Utc::now();
        let mut writes = self.recent_writes();
        writes.retain(|write| (now - WINDOW..=now).contains(write));
        writes.push(now);
        self.state_dir.temp_folder().replace(&self.pace_file(), &stored::encode(&writes)?)
    }

    fn recent_writes(&self) -> Vec<DateTime<Utc>> {
        stored::load(&self.pace_file()).ok().flatten().unwrap_or_default()
    }

    fn pace_file(&self) -> PathBuf {
        self.folder.join("pace.json")
    }
}

/// Returns the time until the next write, at most one window however far the clock stepped back.
fn wait(writes: &[DateTime<Utc>], pace: u32, now: DateTime<Utc>) -> Duration {
    let Some(deciding) = writes.iter().rev().nth(pace as usize - 1) else { return Duration::ZERO };
    (*deciding + WINDOW - now).min(WINDOW).to_std().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_waits_until_an_earlier_one_is_a_minute_old() {
        let at = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let writes = [at(100), at(110), at(120)];
        for (pace, now, seconds) in
            [(4, 120, 0), (3, 120, 40), (2, 120, 50), (3, 159, 1), (3, 160, 0), (3, -99_999, 60)]
        {
            assert_eq!(wait(&writes, pace, at(now)).as_secs(), seconds, "{pace} at {now}");
        }
    }
}
