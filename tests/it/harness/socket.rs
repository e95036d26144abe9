//! HTTP by hand, for requests that no well-behaved client would make.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::{PATIENCE, Server};

pub struct RawRequest(TcpStream);

impl RawRequest {
    pub async fn open(server: &Server, first_bytes: &str) -> Self {
        let mut request = Self(TcpStream::connect(server.address()).await.unwrap());
        request.send(first_bytes.as_bytes()).await;
        request
    }

    /// Sends the head of an ingest request. `headers` say at least how long the body is.
    pub async fn ingest(server: &Server, token: &str, headers: &str) -> Self {
        let head = format!("POST /v1/ingest HTTP/1.1\r\nHost: test\r\nX-Ingest-Token: {token}\r\n");
        Self::open(server, &format!("{head}Connection: close\r\n{headers}\r\n\r\n")).await
    }

    /// Returns once the server has accepted the token and waits for `length` bytes of body.
    pub async fn ingest_awaiting_body(server: &Server, token: &str, length: usize) -> Self {
        let headers = format!("Content-Length: {length}\r\nExpect: 100-continue");
        let mut request = Self::ingest(server, token, &headers).await;
        request.until_asked_for_body().await;
        request
    }

    /// For a request with `Expect: 100-continue`.
    pub async fn until_asked_for_body(&mut self) {
        let mut interim = *b"HTTP/1.1 ___ Continue\r\n\r\n";
        timeout(PATIENCE, self.0.read_exact(&mut interim)).await.unwrap().unwrap();
        assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");
    }

    pub async fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).await.unwrap();
    }

    pub async fn stop_sending(&mut self) {
        self.0.shutdown().await.unwrap();
    }

    /// Reads until the server closes the connection. `None` if it did so unanswered.
    pub async fn status(mut self) -> Option<u16> {
        let mut reply = String::new();
        timeout(PATIENCE, self.0.read_to_string(&mut reply)).await.expect("still open").unwrap();
        reply.split(' ').nth(1).map(|status| status.parse().unwrap())
    }
}
