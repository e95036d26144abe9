//! Waiting for something that sends no notice.

use std::time::{Duration, Instant};

/// Polls `condition`, and returns whether it held before the limit.
pub fn wait(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
