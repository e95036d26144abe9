//! Making the client sync against the script, through its command or through a person.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use tempfile::TempDir;
use uuid::Uuid;

use super::mock::{Attempt, Behavior, MockServer};
use super::process::{SYNC_TIMEOUT, SyncProcess, wait};
use crate::conform::case::{self, CaseError, CaseResult};
use crate::conform::listener::Listener;
use crate::conform::samples::plays;

/// After this long, an overlapping sync is taken to be waiting for the first one's lock.
const OVERLAP: Duration = Duration::from_secs(3);

pub type Case = case::Case<Driver>;

pub struct Driver {
    pub url: String,
    pub token: String,
    exec: Option<String>,
    tray: TempDir,
    mock: Arc<MockServer>,
    observation: RefCell<String>,
    _listener: Listener,
}

/// The first sync of a case.
pub struct FirstSync {
    /// Empty for a person's app, which makes its own.
    pub queued: Vec<Value>,
    /// At least one.
    pub attempts: Vec<Attempt>,
}

impl Driver {
    pub fn open(exec: Option<&str>, listen: SocketAddr) -> Result<Self> {
        let (mock, token) = (Arc::<MockServer>::default(), Uuid::new_v4().simple().to_string());
        let (server, expected) = (mock.clone(), token.clone());
        let listener = Listener::start(listen, move |request| server.answer(&expected, &request))
            .with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!("http://{}/v1/ingest", listener.address);
        if exec.is_none() {
            eprintln!("Nothing sent here is kept, so let the app deliver its real plays first.");
            eprintln!("Then give it this URL and token:\n  {url}\n  {token}");
            ask("Sync once")?;
        }
        Ok(Self {
            url,
            token,
            exec: exec.map(str::to_owned),
            tray: tempfile::tempdir()?,
            mock,
            observation: RefCell::default(),
            _listener: listener,
        })
    }

    /// Gives the next case an empty tray.
    pub fn reset(&mut self) -> Result<()> {
        self.mock.take_attempts();
        self.tray = tempfile::tempdir()?;
        Ok(())
    }

    /// Queues `count` plays and syncs. A person is asked for a few, however many are wanted.
    pub fn queue_and_sync(&self, count: usize, behaviors: &[Behavior]) -> CaseResult<FirstSync> {
        self.mock.script(behaviors);
        let (queued, last_error) = if self.exec.is_some() {
            let queued = plays(count);
            let last_error = self.start(&queued)?.finish()?;
            (queued, last_error)
        } else {
            ask("Play a few tracks, sync once")?;
            Default::default()
        };
        Ok(FirstSync { queued, attempts: self.some_attempts(&last_error)? })
    }

    /// A sync with nothing new.
    pub fn sync(&self, behaviors: &[Behavior]) -> CaseResult<Vec<Attempt>> {
        self.mock.script(behaviors);
        if self.exec.is_some() {
            self.start(&[])?.finish()?;
        } else {
            ask("Play nothing, sync once")?;
        }
        Ok(self.mock.take_attempts())
    }

    /// Holds the reply to a sync of `early`. Meanwhile a second sync gets 200, and a third queues
    /// `late` and gets 503.
    pub fn overlap(&self, early: &[Value], late: &[Value]) -> CaseResult<Vec<Attempt>> {
        self.mock.script(&[Behavior::Hold]);
        let runs = self.start_overlapping(early, late);
        self.mock.release();
        let mut last_error = String::new();
        for run in runs? {
            last_error = run.finish()?;
        }
        self.some_attempts(&last_error)
    }

    fn start_overlapping(&self, early: &[Value], late: &[Value]) -> CaseResult<[SyncProcess; 3]> {
        let mut held = self.start(early)?;
        wait(SYNC_TIMEOUT, || self.mock.attempt_count() > 0 || held.has_ended());
        let mut second = self.start(&[])?;
        let takes_turns = !wait(OVERLAP, || second.has_ended());
        self.mock.script(&[Behavior::Status(503)]);
        let mut third = self.start(late)?;
        wait(if takes_turns { OVERLAP / 6 } else { OVERLAP }, || third.has_ended());
        Ok([held, second, third])
    }

    /// Fails if a real server would not have stored what was sent. A person's app may have been
    /// given a bad play, so there it is no verdict.
    pub fn expect_storable(&self) -> CaseResult {
        match self.mock.take_violation() {
            None => Ok(()),
            Some(violation) if self.exec.is_none() => {
                Err(anyhow!("the app sent {violation}").into())
            }
            Some(violation) => Err(CaseError::failed(
                "good plays to queue",
                "requests that a server stores",
                violation,
            )),
        }
    }

    /// Shown beside the current case if it passes.
    pub fn observe(&self, observation: String) {
        self.observation.replace(observation);
    }

    pub fn take_observation(&self) -> String {
        self.observation.take()
    }

    fn start(&self, plays: &[Value]) -> CaseResult<SyncProcess> {
        let exec = self.exec.as_ref().ok_or(CaseError::Skipped("needs --exec"))?;
        Ok(SyncProcess::start(exec, &self.url, &self.token, self.tray.path(), plays)?)
    }

    fn some_attempts(&self, last_error: &str) -> CaseResult<Vec<Attempt>> {
        let attempts = self.mock.take_attempts();
        if attempts.is_empty() {
            return Err(anyhow!("the client sent no plays with the token. {last_error}").into());
        }
        Ok(attempts)
    }
}

fn ask(what: &str) -> Result<()> {
    eprint!("{what}, and press Enter when the sync has ended. ");
    let line = std::io::stdin().lines().next();
    line.context("standard input ended; use --exec to test without a person")??;
    Ok(())
}
