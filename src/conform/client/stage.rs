//! The scripted server that a client is judged against, and the command or person that syncs it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::io::{Seek, Write};
use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use hyper::Request;
use hyper::body::Bytes;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::conform::case::{Checked, Stop};
use crate::conform::listener::{Answer, Listener, token_of};
use crate::conform::samples::{items, plays};

const PATIENCE: Duration = Duration::from_secs(60);
/// How long an overlapping sync may take before it is thought to wait for the first one's lock.
const OVERLAP: Duration = Duration::from_secs(5);
const MAX_PLAYS_PER_SYNC: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Cue {
    Accept,
    /// Accept, but only once released.
    Hold,
    Status(u16),
    Silence,
    Portal,
}

impl Cue {
    pub fn accepts(self) -> bool {
        matches!(self, Self::Accept | Self::Hold)
    }
}

impl fmt::Display for Cue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Accept | Self::Hold => out.write_str("200"),
            Self::Status(status) => write!(out, "{status}"),
            Self::Silence => out.write_str("no reply"),
            Self::Portal => out.write_str("200 with a web page"),
        }
    }
}

#[derive(Clone)]
pub struct Attempt {
    pub plays: Vec<Value>,
    pub cue: Cue,
}

#[derive(Default)]
struct Script {
    /// After the last one, every batch is accepted.
    cues: VecDeque<Cue>,
    attempts: Vec<Attempt>,
    holding: bool,
}

pub struct Stage {
    pub url: String,
    pub token: String,
    exec: Option<String>,
    tray: RefCell<TempDir>,
    script: Arc<Mutex<Script>>,
    _listener: Listener,
}

impl Stage {
    pub fn open(exec: Option<&str>, listen: SocketAddr) -> anyhow::Result<Self> {
        let (script, token) = (Arc::default(), uuid::Uuid::new_v4().simple().to_string());
        let (shared, expected) = (Arc::clone(&script), token.clone());
        let listener = Listener::start(listen, move |request| answer(&shared, &expected, &request))
            .with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!("http://{}/v1/ingest", listener.address);
        if exec.is_none() {
            eprintln!("Give the app this URL and token.\n  {url}\n  {token}");
        }
        let tray = RefCell::new(tempfile::tempdir()?);
        Ok(Self { url, token, exec: exec.map(str::to_owned), tray, script, _listener: listener })
    }

    /// Starts a case with an empty tray.
    pub fn reset(&self) -> Checked<()> {
        self.tray.replace(tempfile::tempdir()?);
        if self.exec.is_none() {
            self.sync(&[], &[])?;
        }
        Ok(())
    }

    /// None for a person, whose app makes its own.
    pub fn plays(&self, count: usize) -> Vec<Value> {
        if self.exec.is_some() { plays(count) } else { Vec::new() }
    }

    /// A sync that must send something.
    pub fn first_sync(&self, plays: &[Value], cues: &[Cue]) -> Checked<Vec<Attempt>> {
        if self.exec.is_none() {
            self.cue(cues);
            return self.ask("Play a few tracks, sync once").and_then(|()| self.some_attempts());
        }
        self.cue(cues);
        self.start(plays)?.finish()?;
        self.some_attempts()
    }

    pub fn sync(&self, plays: &[Value], cues: &[Cue]) -> Checked<Vec<Attempt>> {
        self.cue(cues);
        match self.exec {
            Some(_) => self.start(plays)?.finish()?,
            None => self.ask("Play nothing, sync once")?,
        }
        Ok(std::mem::take(&mut lock(&self.script).attempts))
    }

    /// Runs two more syncs while the reply to the first is held back.
    pub fn while_held(&self, first: &[Value], late: &[Value]) -> Checked<Vec<Attempt>> {
        self.cue(&[Cue::Hold]);
        let mut slow = self.start(first)?;
        wait(PATIENCE, || !lock(&self.script).attempts.is_empty() || slow.has_ended());
        let mut second = self.start(&[])?;
        let takes_turns = !wait(OVERLAP, || second.has_ended());
        lock(&self.script).cues = [Cue::Status(503)].into();
        let mut third = self.start(late)?;
        wait(if takes_turns { OVERLAP / 5 } else { OVERLAP }, || third.has_ended());
        lock(&self.script).holding = false;
        [slow, second, third].into_iter().try_for_each(Run::finish)?;
        self.some_attempts()
    }

    fn cue(&self, cues: &[Cue]) {
        let holding = cues.contains(&Cue::Hold);
        *lock(&self.script) =
            Script { cues: cues.iter().copied().collect(), attempts: vec![], holding };
    }

    fn some_attempts(&self) -> Checked<Vec<Attempt>> {
        let attempts = std::mem::take(&mut lock(&self.script).attempts);
        if attempts.is_empty() {
            return Err(anyhow!("the client sent no plays with the token").into());
        }
        Ok(attempts)
    }

    fn ask(&self, what: &str) -> Checked<()> {
        eprint!("{what}, and press Enter when the sync has ended. ");
        std::io::stdin()
            .lines()
            .next()
            .context("standard input ended; use --exec to test without a person")??;
        Ok(())
    }

    fn start(&self, plays: &[Value]) -> Checked<Run> {
        let exec = self.exec.as_ref().ok_or(Stop::Skipped("needs --exec"))?;
        let mut input = tempfile::tempfile()?;
        input.write_all(json!(plays).to_string().as_bytes())?;
        input.rewind()?;
        let mut command = Command::new("sh");
        command.args(["-c", exec]).process_group(0).stdin(input).stdout(Stdio::null());
        command.env("CONFORM_URL", &self.url).env("CONFORM_TOKEN", &self.token);
        Ok(Run(command.env("CONFORM_STATE_DIR", self.tray.borrow().path()).spawn()?))
    }
}

/// One run of the command. If it is abandoned, its process group is killed.
struct Run(Child);

impl Run {
    fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    fn finish(mut self) -> Checked<()> {
        if wait(PATIENCE, || self.has_ended()) {
            Ok(())
        } else {
            Err(anyhow!("a sync ran for over a minute").into())
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if !self.has_ended() {
            let _ = killpg(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGKILL);
            let _ = self.0.wait();
        }
    }
}

fn answer(script: &Mutex<Script>, token: &str, request: &Request<Bytes>) -> Answer {
    let error = |status| Some((status, json!({"error": "spinslip conform says no"}).to_string()));
    if token_of(request) != token {
        return error(401);
    }
    if request.method() == "GET" {
        return Some((200, json!({"account": "conform"}).to_string()));
    }
    let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
    let (plays, mut cue) = (items(&body, "plays"), Cue::Accept);
    if !plays.is_empty() {
        let mut script = lock(script);
        if script.attempts.iter().map(|it| it.plays.len()).sum::<usize>() > MAX_PLAYS_PER_SYNC {
            return error(503);
        }
        cue = script.cues.pop_front().unwrap_or(Cue::Accept);
        script.attempts.push(Attempt { plays: plays.to_vec(), cue });
    }
    match cue {
        Cue::Status(status) => return error(status),
        Cue::Silence => return None,
        Cue::Portal => return Some((200, "<h1>Welcome to the hotel's Wi-Fi</h1>".to_owned())),
        Cue::Hold => _ = wait(PATIENCE, || !lock(script).holding),
        Cue::Accept => {}
    }
    let (count, stats) = (plays.len(), items(&body, "song_stats").len());
    let summary = format!("{count} new, 0 dup");
    Some((
        200,
        json!({"inserted": count, "duplicates": 0, "song_stats": stats, "summary": summary})
            .to_string(),
    ))
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether `condition` came to hold in time.
fn wait(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
