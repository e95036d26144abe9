//! Stands between client and server, and answers ingest requests from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::{Api, Reply, Server, until};

#[derive(Clone)]
pub enum Answer {
    Forward,
    Status(u16),
    RetryAfter(u32),
    /// A 200 with this body.
    Page(&'static str),
    /// The connection is closed before the server hears anything.
    Close,
    /// The server commits, and then the connection is closed.
    LoseReply,
    /// Nothing, until `release` forwards the request.
    Hold,
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
}

struct Shared {
    server: Api,
    script: Mutex<VecDeque<Answer>>,
    requests: Mutex<Vec<(Instant, Value)>>,
    released: Notify,
}

impl Proxy {
    pub async fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared {
            server: server.visitor.clone(),
            script: Mutex::default(),
            requests: Mutex::default(),
            released: Notify::new(),
        });
        let proxy = Self { url, shared: shared.clone() };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let shared = shared.clone();
                let service = service_fn(move |request| shared.clone().answer(request));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        proxy
    }

    /// Replaces the script. When it runs out, requests are forwarded.
    pub fn script(&self, answers: impl IntoIterator<Item = Answer>) {
        *self.shared.script.lock().unwrap() = answers.into_iter().collect();
    }

    pub fn release(&self) {
        self.shared.released.notify_one();
    }

    /// The time and body of each ingest request.
    pub fn requests(&self) -> Vec<(Instant, Value)> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// The number of items in each ingest request.
    pub fn batch_sizes(&self) -> Vec<usize> {
        let size = |body: &Value, list| body[list].as_array().map_or(0, Vec::len);
        self.requests().iter().map(|(_, it)| size(it, "plays") + size(it, "song_stats")).collect()
    }

    pub async fn until_requests(&self, count: usize) {
        until("the requests arrive", async || self.requests().len() >= count).await;
    }
}

impl Shared {
    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> anyhow::Result<Response<String>> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let mut answer = Answer::Forward;
        if head.method == Method::POST && !head.uri.path().starts_with("/1/") {
            self.requests.lock().unwrap().push((Instant::now(), serde_json::from_slice(&body)?));
            answer = self.script.lock().unwrap().pop_front().unwrap_or(answer);
        }
        let forward = self.server.request(head.method, &head.uri.to_string());
        let forward = forward.headers(head.headers).body(body);
        let reply = Response::builder().header("location", "/v1/ingest");
        let (reply, text) = match answer {
            Answer::Status(status) => (reply.status(status), String::new()),
            Answer::RetryAfter(wait) => {
                (reply.status(429).header("retry-after", wait), String::new())
            }
            Answer::Page(text) => (reply, text.to_owned()),
            Answer::Close => anyhow::bail!("closed"),
            Answer::LoseReply => anyhow::bail!("lost {}", Reply::try_to(forward).await?.status),
            Answer::Forward | Answer::Hold => {
                if matches!(answer, Answer::Hold) {
                    self.released.notified().await;
                }
                let real = Reply::try_to(forward).await?;
                (reply.status(real.status), real.text)
            }
        };
        Ok(reply.body(text)?)
    }
}
