//! An HTTP listener that can also leave a request unanswered.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::runtime::Runtime;

/// Where a 302 points.
pub const REDIRECT_PATH: &str = "/welcome";

const MAX_BODY_BYTES: usize = 16 << 20;

/// A status and a body. `None` closes the connection unanswered.
pub type Answer = Option<(u16, String)>;
type Handler = Arc<dyn Fn(Request<Bytes>) -> Answer + Send + Sync>;

/// Listens until dropped.
pub struct Listener {
    pub address: SocketAddr,
    _runtime: Runtime,
}

impl Listener {
    /// `handler` may block.
    pub fn start(
        address: SocketAddr,
        handler: impl Fn(Request<Bytes>) -> Answer + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let runtime = Runtime::new()?;
        let socket = runtime.block_on(tokio::net::TcpListener::bind(address))?;
        let (address, handler) = (socket.local_addr()?, Arc::new(handler) as Handler);
        runtime.spawn(async move {
            while let Ok((stream, _)) = socket.accept().await {
                let handler = handler.clone();
                let service = service_fn(move |request| respond(handler.clone(), request));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(Self { address, _runtime: runtime })
    }
}

async fn respond(handler: Handler, request: Request<Incoming>) -> io::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(io::Error::other)?;
    let request = Request::from_parts(head, body.to_bytes());
    let answer = tokio::task::spawn_blocking(move || handler(request)).await?;
    let (status, body) = answer.ok_or(io::ErrorKind::ConnectionAborted)?;
    let kind = if body.starts_with('<') { "text/html" } else { "application/json" };
    let response = Response::builder().status(status).header("content-type", kind);
    let response = match status {
        302 => response.header("location", REDIRECT_PATH),
        401 => response.header("www-authenticate", "Bearer"),
        429 | 503 => response.header("retry-after", 1),
        _ => response,
    };
    response.body(body).map_err(io::Error::other)
}

/// The ingest token that a request presents.
pub fn token_of(request: &Request<Bytes>) -> &str {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    header("x-ingest-token")
        .or_else(|| header("authorization")?.strip_prefix("Bearer "))
        .unwrap_or_default()
}
