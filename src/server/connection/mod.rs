//! Accepting connections, closing those that stall, and stopping without cutting a request.

mod disconnect;
mod parse_errors;
mod tls;
mod writer;

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use self::disconnect::WatchedReader;
use self::parse_errors::ParseErrorRewriter;
pub use self::tls::load_tls;
use self::writer::TimedWriter;
use crate::server::App;
use crate::server::card::key::Key;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::paths;
use crate::server::routing::aliases::resolve_alias;

const MAX_CONNECTIONS: rlim_t = 10_000;

/// Clients cannot take these file descriptors, so that the database can still be reached.
const RESERVED_FILES: rlim_t = 128;

/// This bounds a request's head.
const MAX_BUFFER_BYTES: usize = 64 * 1024;

/// With more connections than this, requests for cards take turns.
const CROWD: usize = 128;
const CARDS_AT_ONCE: usize = 16;

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a client may be silent before we take it that its upload has ended.
const LINGER_SILENCE: Duration = Duration::from_millis(500);

const CLIENT_LEFT: Retryable =
    Retryable::Unavailable("the connection was closed before the answer was ready");

const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);

/// A handler puts this among the extensions of a download that a signed-in person may pause.
#[derive(Clone)]
pub struct MayBePaused;

/// Both sides of a connection.
struct Client {
    reader: WatchedReader,
    writer: TimedWriter,
}

struct Service {
    router: Router,
    app: App,
    stall_timeout: Duration,
    /// With more connections than this, none is kept alive, so that newcomers get their turn.
    keep_alive_limit: usize,
    card_turns: Semaphore,
}

pub async fn serve(
    listener: TcpListener,
    router: Router,
    app: &App,
    stop: impl Future<Output = ()>,
) {
    let service = Service {
        router,
        app: app.clone(),
        stall_timeout: app.settings.stall_timeout,
        keep_alive_limit: limit() / 4 * 3,
        card_turns: Semaphore::new(CARDS_AT_ONCE),
    };
    let connections = &app.connections;
    tokio::select! {
        () = accept(listener, Arc::new(service)) => {}
        () = stop => {}
    }

    tracing::info!(
        connections = connections.len(),
        "stopping once the requests in flight are done"
    );
    app.stopping.cancel();
    connections.close();
    if timeout(SHUTDOWN_TIMEOUT, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "cutting the connections that are left");
    }
}

async fn accept(listener: TcpListener, service: Arc<Service>) {
    let slots = Arc::new(Semaphore::new(limit()));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, _)) => {
                let (connections, service) = (&service.app.connections, service.clone());
                connections.spawn(async move {
                    service.serve_socket(socket).await;
                    drop(slot);
                });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// The usual soft limit of 1,024 files is for programs that use `select`.
pub fn raise_file_limit() {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let wanted = (MAX_CONNECTIONS + RESERVED_FILES).clamp(soft, hard);
        let _ = setrlimit(Resource::RLIMIT_NOFILE, wanted, hard);
    }
}

/// The most connections that are served at once.
pub fn limit() -> usize {
    let files = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _hard)| soft);
    files.saturating_sub(RESERVED_FILES).clamp(16, MAX_CONNECTIONS) as usize
}

impl Service {
    async fn serve_socket(&self, socket: TcpStream) {
        let _ = socket.set_nodelay(true);
        let (reader, writer) = socket.into_split();
        let client = Client {
            reader: WatchedReader::new(reader),
            writer: TimedWriter::new(writer, self.stall_timeout),
        };
        let mut socket = pin!(tokio::io::join(&client.reader, &client.writer));
        match &self.app.settings.tls {
            None => self.serve_stream(&mut socket, &client).await,
            Some(tls) => {
                let handshake = timeout(self.stall_timeout, tls.accept(&mut socket));
                if let Some(Ok(Ok(stream))) = self.app.stopping.run_until_cancelled(handshake).await
                {
                    self.serve_stream(stream, &client).await;
                }
            }
        }
        let _ = timeout(self.stall_timeout, linger(socket)).await;
    }

    async fn serve_stream(&self, stream: impl AsyncRead + AsyncWrite + Unpin, client: &Client) {
        let mut stream = ParseErrorRewriter::new(stream);
        self.serve_http(&mut stream, client).await;
        let _ = stream.answer_if_held_back().await;
    }

    /// A connection whose headers stall is closed unanswered: a 408 would discard a batch.
    async fn serve_http(&self, stream: impl AsyncRead + AsyncWrite + Unpin, client: &Client) {
        let service = service_fn(|request| self.answer(request, client));
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.stall_timeout)
                .half_close(true)
                .max_buf_size(MAX_BUFFER_BYTES)
                .serve_connection(TokioIo::new(stream), service)
        );
        if self.app.stopping.run_until_cancelled(&mut connection).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        client: &Client,
    ) -> Result<Response, Infallible> {
        let route = |request| async {
            let Ok(response) = self.router.clone().oneshot(request).await;
            response
        };
        let mut response = match Key::of(&request) {
            Some(key) => {
                self.let_other_requests_pass().await;
                self.app.card_cache.cached_or(key, request, route).await
            }
            None => {
                let request = resolve_alias(request);
                // A read ends when its client leaves. A Last.fm POST may be a read too, and if it
                // is a write, ending it is safe, since it is idempotent.
                let may_be_read =
                    request.method().is_safe() || request.uri().path() == paths::LASTFM;
                tokio::select! {
                    biased;
                    response = route(request) => response,
                    () = client.reader.until_client_leaves(), if may_be_read => {
                        ApiError::from(CLIENT_LEFT).with_retry_code().into_response()
                    }
                }
            }
        };
        let may_be_paused = response.extensions().get::<MayBePaused>().is_some();
        if may_be_paused {
            client.writer.set_time_limit(LONGEST_PAUSE);
        }
        if may_be_paused || self.app.connections.len() > self.keep_alive_limit {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }

    /// Tasks run in the order in which they become ready, so at each step a play would wait behind
    /// a whole crowd of visitors. They queue here instead, and only a few are ready at a time.
    async fn let_other_requests_pass(&self) {
        if self.app.connections.len() > CROWD {
            let _turn = self.card_turns.acquire().await;
            tokio::task::yield_now().await;
        }
    }
}

/// Reads off what the client is still sending. Closing over unread bytes resets the connection,
/// and the client would see a network error in place of its 401 or 413.
async fn linger(mut socket: impl AsyncRead + Unpin) {
    let mut discarded = vec![0; 16 * 1024];
    while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, socket.read(&mut discarded)).await {}
}
