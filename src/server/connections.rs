//! Accepting connections, closing those that stall, and stopping without cutting a request.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use super::Shared;
use super::compat::mend_url;
use super::malformed::Guarded;

const MAX_CONNECTIONS: u64 = 10_000;

/// File descriptors that clients cannot take, so that the database can still be reached.
const RESERVED_FILES: u64 = 128;

const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(20);

/// How long a client may be silent before we take it that its upload has ended.
const LINGER_SILENCE: Duration = Duration::from_millis(500);

#[derive(Clone)]
struct Service {
    router: Router,
    tls: Option<TlsAcceptor>,
    stall_timeout: Duration,
    stopping: CancellationToken,
}

pub async fn serve(
    listener: TcpListener,
    router: Router,
    app: &Shared,
    stop: impl Future<Output = ()>,
) {
    let service = Service {
        router,
        tls: app.settings.tls.clone(),
        stall_timeout: app.settings.stall_timeout,
        stopping: app.stopping.clone(),
    };
    let connections = TaskTracker::new();
    tokio::select! {
        () = accept(listener, &service, &connections) => {}
        () = stop => {}
    }

    tracing::info!(
        connections = connections.len(),
        "stopping once the requests in flight are done"
    );
    service.stopping.cancel();
    connections.close();
    if timeout(SHUTDOWN_PATIENCE, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "cutting the connections that are left");
    }
}

async fn accept(listener: TcpListener, service: &Service, connections: &TaskTracker) {
    let slots = Arc::new(Semaphore::new(limit()));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, _)) => {
                let service = service.clone();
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

/// The most connections that are served at once.
pub fn limit() -> usize {
    let files = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _hard)| soft);
    files.saturating_sub(RESERVED_FILES).clamp(16, MAX_CONNECTIONS) as usize
}

impl Service {
    async fn serve_socket(&self, socket: TcpStream) {
        let _ = socket.set_nodelay(true);
        let mut socket = TimeoutWriter::new(socket);
        socket.set_timeout(Some(self.stall_timeout));
        let mut socket = pin!(socket);
        match &self.tls {
            None => self.serve_stream(&mut socket).await,
            Some(tls) => {
                let handshake = timeout(self.stall_timeout, tls.accept(&mut socket));
                if let Some(Ok(Ok(stream))) = self.stopping.run_until_cancelled(handshake).await {
                    self.serve_stream(stream).await;
                }
            }
        }
        let _ = timeout(self.stall_timeout, linger(socket)).await;
    }

    async fn serve_stream(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let mut stream = Guarded::new(stream);
        self.serve_http(&mut stream).await;
        let _ = stream.answer_if_held_back().await;
    }

    /// A connection whose headers stall is closed unanswered: a 408 would discard a batch.
    async fn serve_http(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let service = self.router.clone().map_request(mend_url::<Incoming>);
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.stall_timeout)
                .half_close(true)
                .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service))
        );
        if self.stopping.run_until_cancelled(&mut connection).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}

/// Reads off what the client is still sending. Closing over unread bytes resets the connection,
/// and the client would see a network error in place of its 401 or 413.
async fn linger(mut socket: impl AsyncRead + Unpin) {
    let mut discarded = vec![0; 16 * 1024];
    while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, socket.read(&mut discarded)).await {}
}
