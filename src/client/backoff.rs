//! Computes the exponential backoff during an outage. It reads no clock.

use std::time::Duration;

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

#[derive(Debug, PartialEq)]
pub struct Step {
    pub wait: Duration,
    pub try_again: bool,
}

/// `time_left` runs until the sender gives up, and `jitter` is between 0 and 1.
pub fn next(
    failures: u32,
    retry_after: Option<Duration>,
    time_left: Duration,
    jitter: f64,
) -> Step {
    let asked = retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
    let doubled = FIRST_WAIT.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_WAIT);
    // Jitter shortens only our own wait, never the one that was asked for.
    let wait = doubled.mul_f64(1.0 - jitter / 4.0).max(asked);
    Step { wait: wait.min(time_left), try_again: asked < time_left }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_minute_and_obey_the_server_within_reason() {
        for (failures, retry_after, time_left, jitter, wait_ms, try_again) in [
            (0, None, 600, 0.0, 1_000, true),
            (0, None, 600, 1.0, 750, true),
            (3, None, 600, 0.0, 8_000, true),
            (999, None, 600, 0.0, 60_000, true),
            (0, Some(90), 600, 1.0, 90_000, true),
            (0, Some(u64::MAX), 600, 0.0, 300_000, true),
            (5, None, 10, 0.0, 10_000, true),
            (0, Some(90), 10, 0.0, 10_000, false),
            (0, None, 0, 0.0, 0, false),
        ] {
            let retry_after = retry_after.map(Duration::from_secs);
            let step = next(failures, retry_after, Duration::from_secs(time_left), jitter);
            assert_eq!(step, Step { wait: Duration::from_millis(wait_ms), try_again });
        }
    }
}
