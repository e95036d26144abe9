//! The HTTP client for one run, and the state that the run's cases share.

use std::mem::take;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Bytes, Frame};
use reqwest::redirect::Policy;
use reqwest::{Body, Client};
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exchange::{Reply, Request};
use super::settings::{Access, Settings};
use crate::conform::case::CaseResult;
use crate::mutex::lock;

/// The tester waits as long as a phone does.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(180);
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Session {
    pub settings: Settings,
    http: Client,
    interrupt: CancellationToken,
    secrets: Mutex<Vec<String>>,
    observation: Mutex<String>,
    undeleted_accounts: Mutex<Vec<String>>,
    runtime: Runtime,
}

impl Session {
    pub fn open(settings: Settings) -> Result<Self> {
        let mut http = Client::builder().redirect(Policy::none()).timeout(TIMEOUT);
        // Plain HTTP must work on a machine that has no certificates at all.
        if !settings.authorities.is_empty() || settings.base_url.starts_with("http:") {
            http = http.tls_certs_only(settings.authorities.clone());
        }
        let (Access::Admin { token, .. } | Access::Token(token)) = &settings.access;
        let runtime = Runtime::new()?;
        Ok(Self {
            http: http.build()?,
            interrupt: watch_signals(&runtime)?,
            secrets: Mutex::new(vec![token.clone()]),
            observation: Mutex::default(),
            undeleted_accounts: Mutex::default(),
            settings,
            runtime,
        })
    }

    /// Waits out the server's rate limit.
    pub fn send(&self, request: &Request) -> CaseResult<Reply> {
        let started = Instant::now();
        loop {
            let reply = self.send_once(request)?;
            if reply.status != 429 {
                return Ok(reply);
            }
            let seconds = reply.header("retry-after").parse().unwrap_or(5).clamp(1, 60);
            let wait = Duration::from_secs(seconds);
            if self.is_interrupted() || started.elapsed() + wait > MAX_RATE_LIMIT_WAIT {
                return Err(anyhow!("the server goes on answering 429").into());
            }
            let pause = async { tokio::time::sleep(wait).await };
            self.runtime.block_on(self.interrupt.run_until_cancelled(pause));
        }
    }

    pub fn send_once(&self, request: &Request) -> CaseResult<Reply> {
        Ok(self.runtime.block_on(self.exchange(request, request.body.clone().into()))?)
    }

    /// Sends half of the body and then nothing. `None` if the server never answers.
    pub fn send_half(&self, request: &Request) -> Option<Reply> {
        let half = Bytes::copy_from_slice(&request.body.as_bytes()[..request.body.len() / 2]);
        let frames = stream::iter([std::io::Result::Ok(Frame::data(half))]);
        let body = Body::wrap(StreamBody::new(frames.chain(stream::pending())));
        self.runtime.block_on(self.exchange(request, body)).ok()
    }

    async fn exchange(&self, request: &Request, body: Body) -> Result<Reply> {
        let url = format!("{}{}", self.settings.base_url, request.path);
        let mut outgoing = self.http.request(request.method.clone(), url).body(body);
        for (name, value) in &request.headers {
            outgoing = outgoing.header(*name, value);
        }
        let (head, body) = hyper::Response::from(outgoing.send().await?).into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        let reply = Reply::new(request, head, &body.map_err(|error| anyhow!(error))?.to_bytes());
        if let Some(token) = reply.json["token"].as_str() {
            self.hide(token);
        }
        Ok(reply)
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    /// Keeps a secret out of the report.
    pub fn hide(&self, secret: &str) {
        lock(&self.secrets).push(secret.to_owned());
    }

    pub fn take_secrets(&self) -> Vec<String> {
        take(&mut lock(&self.secrets))
    }

    /// The report shows this text beside the current case if it passes.
    pub fn observe(&self, observation: String) {
        *lock(&self.observation) = observation;
    }

    pub fn take_observation(&self) -> String {
        take(&mut lock(&self.observation))
    }

    pub fn record_undeleted(&self, account: &str) {
        lock(&self.undeleted_accounts).push(account.to_owned());
    }

    pub fn undeleted_accounts(&self) -> Vec<String> {
        lock(&self.undeleted_accounts).clone()
    }
}

/// The first signal lets the case end and its account be deleted. The second exits at once.
fn watch_signals(runtime: &Runtime) -> Result<CancellationToken> {
    let _inside = runtime.enter();
    let interrupt = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        runtime.spawn(async move {
            signals.recv().await;
            interrupt.cancel();
            signals.recv().await;
            std::process::exit(2);
        });
    }
    Ok(interrupt)
}
