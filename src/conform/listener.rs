//! An HTTP listener that can also hang up, stall or refuse connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;
use tokio_util::sync::DropGuard;

use super::poll::wait;

const MAX_BODY_BYTES: usize = 16 << 20;

/// A stall outlasts the 30 s timeout of the table, and still ends well within a minute.
const MAX_STALL: Duration = Duration::from_secs(40);

pub enum Answer {
    Reply {
        status: u16,
        header: Option<(&'static str, &'static str)>,
        body: String,
    },
    /// The connection is closed unanswered.
    HangUp,
    /// The connection stays open unanswered. The guard fires if the client closes it first.
    Stall(DropGuard),
}

impl Answer {
    /// The reply carries the header that the API documents for its status.
    pub fn reply(status: u16, body: impl ToString) -> Self {
        let header = match status {
            401 => Some(("www-authenticate", "Bearer")),
            429 | 503 => Some(("retry-after", "1")),
            _ => None,
        };
        Self::Reply { status, header, body: body.to_string() }
    }
}

type Handler = Arc<dyn Fn(Request<Bytes>) -> Answer + Send + Sync>;

/// Listens until dropped.
pub struct Listener {
    pub address: SocketAddr,
    handler: Handler,
    runtime: Option<Runtime>,
}

impl Listener {
    /// `handler` may block.
    pub fn start(
        address: SocketAddr,
        handler: impl Fn(Request<Bytes>) -> Answer + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = new_socket(address)?;
        socket.bind(address)?;
        let (address, handler) = (socket.local_addr()?, Arc::new(handler) as Handler);
        let runtime = Some(serve(socket, handler.clone())?);
        Ok(Self { address, handler, runtime })
    }

    /// Closes every connection, and refuses new ones until `work` has ended.
    pub fn refuse_during<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        drop(self.runtime.take());
        // The port stays bound, so that no other program takes it. Binding is retried, because a
        // child that another thread is starting holds the old socket until its exec.
        let socket = new_socket(self.address)?;
        if !wait(Duration::from_secs(5), || socket.bind(self.address).is_ok()) {
            socket.bind(self.address)?;
        }
        let output = work();
        self.runtime = Some(serve(socket, self.handler.clone())?);
        Ok(output)
    }
}

fn new_socket(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    Ok(socket)
}

fn serve(socket: TcpSocket, handler: Handler) -> io::Result<Runtime> {
    let runtime = Runtime::new()?;
    let socket = runtime.block_on(async { socket.listen(128) })?;
    runtime.spawn(async move {
        while let Ok((stream, _)) = socket.accept().await {
            let handler = handler.clone();
            let service = service_fn(move |request| respond(handler.clone(), request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    Ok(runtime)
}

async fn respond(handler: Handler, request: Request<Incoming>) -> io::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(io::Error::other)?;
    let request = Request::from_parts(head, body.to_bytes());
    match tokio::task::spawn_blocking(move || handler(request)).await? {
        Answer::Reply { status, header, body } => {
            let kind = if body.starts_with('<') { "text/html" } else { "application/json" };
            let mut response = Response::builder().status(status).header("content-type", kind);
            if let Some((name, value)) = header {
                response = response.header(name, value);
            }
            response.body(body).map_err(io::Error::other)
        }
        Answer::HangUp => Err(io::ErrorKind::ConnectionAborted.into()),
        Answer::Stall(guard) => {
            // hyper drops this future, and so the guard, when the client closes the connection.
            tokio::time::sleep(MAX_STALL).await;
            guard.disarm();
            Err(io::ErrorKind::TimedOut.into())
        }
    }
}
