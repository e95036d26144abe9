//! Concurrent requests within one case.

use std::thread;

use crate::conform::case::CaseResult;

/// Runs `work` on every input at once.
pub fn in_parallel<Input: Sync, Output: Send>(
    inputs: &[Input],
    work: impl Fn(&Input) -> CaseResult<Output> + Sync,
) -> CaseResult<Vec<Output>> {
    thread::scope(|scope| {
        let workers: Vec<_> = inputs.iter().map(|input| scope.spawn(|| work(input))).collect();
        workers.into_iter().map(|worker| worker.join().expect("a case does not panic")).collect()
    })
}
