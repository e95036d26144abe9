//! The check that most cases share: plays outlast some failed syncs, and then arrive.

use crate::conform::case::CaseResult;
use crate::conform::client::behavior::Behavior;
use crate::conform::client::checks::{MAX_BATCH, accepted, expect_delivered, expect_stopped};
use crate::conform::client::driver::Driver;
use crate::conform::client::mock::Attempt;
use crate::conform::samples::plays;

/// This many plays need a second request, which shows whether the flush went on.
pub const OVER_A_BATCH: usize = MAX_BATCH + 1;

/// Queues `count` plays, and runs one sync for each failure and a last one that gets 200. Returns
/// the last one's attempts.
pub fn expect_kept(
    driver: &Driver,
    count: usize,
    failures: &[Behavior],
) -> CaseResult<Vec<Attempt>> {
    let queued = plays(count);
    let mut failed = vec![driver.first_sync(&queued, failures[0])?];
    for failure in &failures[1..] {
        failed.push(driver.sync(&[], *failure)?);
    }
    let last = driver.sync(&[], Behavior::Accept)?;
    let scenario = match failures {
        [first, .., end] => {
            format!("{} failed syncs, from {first} to {end}, then 200", failures.len())
        }
        _ => format!("{} to a sync, then 200 to the next", failures[0]),
    };
    // A loss is worse than a flush that goes on, so it is checked first.
    expect_delivered(&scenario, &queued, &[failed.concat(), last.clone()].concat())?;
    failed.iter().try_for_each(|attempts| expect_stopped(attempts))?;
    let delivered = accepted(&last).count();
    driver.observe(format!("the batch stayed and the flush stopped; {delivered} arrived later"));
    Ok(last)
}
