//! Making the client sync against the mock server, by running its `--exec` command.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::Value;
use tempfile::TempDir;

use super::behavior::Behavior;
use super::endpoint::Endpoint;
use super::mock::Attempt;
use super::process::{SYNC_TIMEOUT, SyncProcess};
use crate::conform::case::{self, CaseError, CaseResult, PlannedCase};
use crate::conform::poll::wait;

/// After this long, an overlapping sync is taken to be waiting for the first one's lock.
const OVERLAP: Duration = Duration::from_secs(3);

pub type Case = case::Case<Driver>;

pub struct Driver {
    pub endpoint: Endpoint,
    exec: String,
    tray: TempDir,
    /// The last line that the command wrote to standard error.
    last_error: RefCell<String>,
    observation: RefCell<String>,
}

impl Driver {
    pub fn new(exec: &str, endpoint: Endpoint) -> Result<Self> {
        Ok(Self {
            endpoint,
            exec: exec.to_owned(),
            tray: tempfile::tempdir()?,
            last_error: RefCell::default(),
            observation: RefCell::default(),
        })
    }

    /// Runs a case on an empty tray, and returns its result and its observation.
    pub fn run(&mut self, case: &PlannedCase<Self>) -> Result<(CaseResult, String)> {
        self.endpoint.mock.take_attempts();
        self.tray = tempfile::tempdir()?;
        let mut result = (case.check)(self);
        if let Some(violation) = self.endpoint.mock.take_violation() {
            let (sent, expected) = ("good plays to queue", "requests that a server stores");
            result = Err(CaseError::failed(sent, expected, violation));
        }
        Ok((result, self.observation.take()))
    }

    /// Runs a case's first sync, which must send something for the case to prove anything.
    pub fn first_sync(&self, plays: &[Value], behavior: Behavior) -> CaseResult<Vec<Attempt>> {
        self.require_some(self.sync(plays, behavior)?)
    }

    /// Has the client queue `plays`, which may be none, and flush once.
    pub fn sync(&self, plays: &[Value], behavior: Behavior) -> CaseResult<Vec<Attempt>> {
        Ok(self.endpoint.serve(behavior, || {
            let mut process = self.start(plays)?;
            if behavior == Behavior::Kill && self.wait_for_batch(&mut process) {
                drop(process);
                return Ok(());
            }
            self.finish(process)
        })?)
    }

    /// Holds the reply to a sync of `early`. Meanwhile a second sync gets 200, and a third queues
    /// `late` and gets 503.
    pub fn overlap(&self, early: &[Value], late: &[Value]) -> CaseResult<Vec<Attempt>> {
        let attempts = self.endpoint.serve(Behavior::Hold, || {
            let processes = self.start_overlapping(early, late);
            self.endpoint.mock.release();
            processes?.into_iter().try_for_each(|process| self.finish(process))
        })?;
        self.require_some(attempts)
    }

    fn start_overlapping(&self, early: &[Value], late: &[Value]) -> Result<[SyncProcess; 3]> {
        let mut held = self.start(early)?;
        self.wait_for_batch(&mut held);
        let mut second = self.start(&[])?;
        let is_blocked = !wait(OVERLAP, || second.has_ended());
        self.endpoint.mock.script(&[Behavior::Status(503)]);
        let mut third = self.start(late)?;
        wait(if is_blocked { OVERLAP / 6 } else { OVERLAP }, || third.has_ended());
        Ok([held, second, third])
    }

    /// The report shows this text beside the current case if it passes.
    pub fn observe(&self, observation: String) {
        self.observation.replace(observation);
    }

    fn start(&self, plays: &[Value]) -> Result<SyncProcess> {
        let Endpoint { url, token, .. } = &self.endpoint;
        SyncProcess::start(&self.exec, url, token, self.tray.path(), plays)
    }

    fn finish(&self, process: SyncProcess) -> Result<()> {
        self.last_error.replace(process.finish()?);
        Ok(())
    }

    /// Returns whether a batch arrived before the process ended.
    fn wait_for_batch(&self, process: &mut SyncProcess) -> bool {
        let has_arrived = || self.endpoint.mock.attempt_count() > 0;
        wait(SYNC_TIMEOUT, || has_arrived() || process.has_ended());
        has_arrived()
    }

    fn require_some(&self, attempts: Vec<Attempt>) -> CaseResult<Vec<Attempt>> {
        if attempts.is_empty() {
            let last_error = self.last_error.borrow();
            return Err(anyhow!("the client sent no plays with the token. {last_error}").into());
        }
        Ok(attempts)
    }
}
