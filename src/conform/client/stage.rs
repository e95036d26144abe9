//! Making the client sync against the script, through its command or through a person.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use tempfile::TempDir;
use uuid::Uuid;

use super::command::{PATIENCE, Run, wait};
use super::script::{Attempt, Cue, Script};
use crate::conform::case::{Checked, Stop};
use crate::conform::listener::Listener;
use crate::conform::samples::plays;

/// After this long, an overlapping sync is taken to be waiting for the first one's lock.
const OVERLAP: Duration = Duration::from_secs(3);

pub struct Stage {
    pub url: String,
    pub token: String,
    exec: Option<String>,
    tray: TempDir,
    script: Arc<Script>,
    observation: RefCell<String>,
    _listener: Listener,
}

/// The first sync of a case.
pub struct Opening {
    /// Empty for a person's app, which makes its own.
    pub queued: Vec<Value>,
    /// At least one.
    pub attempts: Vec<Attempt>,
}

impl Stage {
    pub fn open(exec: Option<&str>, listen: SocketAddr) -> Result<Self> {
        let (script, token) = (Arc::<Script>::default(), Uuid::new_v4().simple().to_string());
        let (answerer, expected) = (script.clone(), token.clone());
        let listener = Listener::start(listen, move |request| answerer.answer(&expected, &request))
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
            script,
            observation: RefCell::default(),
            _listener: listener,
        })
    }

    /// Gives the next case an empty tray.
    pub fn reset(&mut self) -> Result<()> {
        self.script.take_attempts();
        self.tray = tempfile::tempdir()?;
        Ok(())
    }

    /// Queues `count` plays and syncs. A person is asked for a few, however many are wanted.
    pub fn queue_and_sync(&self, count: usize, cues: &[Cue]) -> Checked<Opening> {
        self.script.cue(cues);
        let (queued, said) = if self.exec.is_some() {
            let queued = plays(count);
            let said = self.start(&queued)?.finish()?;
            (queued, said)
        } else {
            ask("Play a few tracks, sync once")?;
            Default::default()
        };
        Ok(Opening { queued, attempts: self.some_attempts(&said)? })
    }

    /// A sync with nothing new.
    pub fn sync(&self, cues: &[Cue]) -> Checked<Vec<Attempt>> {
        self.script.cue(cues);
        if self.exec.is_some() {
            self.start(&[])?.finish()?;
        } else {
            ask("Play nothing, sync once")?;
        }
        Ok(self.script.take_attempts())
    }

    /// Holds the reply to a sync of `early`. Meanwhile a second sync gets 200, and a third queues
    /// `late` and gets 503.
    pub fn overlap(&self, early: &[Value], late: &[Value]) -> Checked<Vec<Attempt>> {
        self.script.cue(&[Cue::Hold]);
        let runs = self.start_overlapping(early, late);
        self.script.release();
        let mut said = String::new();
        for run in runs? {
            said = run.finish()?;
        }
        self.some_attempts(&said)
    }

    fn start_overlapping(&self, early: &[Value], late: &[Value]) -> Checked<[Run; 3]> {
        let mut held = self.start(early)?;
        wait(PATIENCE, || self.script.attempt_count() > 0 || held.has_ended());
        let mut second = self.start(&[])?;
        let takes_turns = !wait(OVERLAP, || second.has_ended());
        self.script.cue(&[Cue::Status(503)]);
        let mut third = self.start(late)?;
        wait(if takes_turns { OVERLAP / 6 } else { OVERLAP }, || third.has_ended());
        Ok([held, second, third])
    }

    /// Fails if a real server would not have stored what was sent. A person's app may have been
    /// given a bad play, so there it is no verdict.
    pub fn expect_storable(&self) -> Checked {
        match self.script.take_misstep() {
            None => Ok(()),
            Some(misstep) if self.exec.is_none() => Err(anyhow!("the app sent {misstep}").into()),
            Some(misstep) => {
                Err(Stop::broken("good plays to queue", "requests that a server stores", misstep))
            }
        }
    }

    /// Shown beside the current case if it passes.
    pub fn observe(&self, observation: String) {
        self.observation.replace(observation);
    }

    pub fn take_observation(&self) -> String {
        self.observation.take()
    }

    fn start(&self, plays: &[Value]) -> Checked<Run> {
        let exec = self.exec.as_ref().ok_or(Stop::Skipped("needs --exec"))?;
        Ok(Run::start(exec, &self.url, &self.token, self.tray.path(), plays)?)
    }

    fn some_attempts(&self, said: &str) -> Checked<Vec<Attempt>> {
        let attempts = self.script.take_attempts();
        if attempts.is_empty() {
            return Err(anyhow!("the client sent no plays with the token. {said}").into());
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
