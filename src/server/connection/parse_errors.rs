//! Requests that are not HTTP, such as one with a carriage return pasted into its token.
//!
//! hyper answers those itself, with a 400, 414 or 431, and has no setting to stop it. A phone would
//! discard a batch that a corrected token or URL would have delivered.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

const ERROR: &str = r#"{"error":"nothing was stored: the request is not valid HTTP; look for a stray character in the token and the URL","code":503}"#;

/// A stream that holds back hyper's own refusal, so that a 401 can go in its place.
pub struct ParseErrorRewriter<S> {
    stream: S,
    held_back: bool,
}

impl<S: AsyncWrite + Unpin> ParseErrorRewriter<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, held_back: false }
    }

    /// Call this once hyper is done with the connection.
    pub async fn answer_if_held_back(mut self) -> io::Result<()> {
        if self.held_back {
            tracing::warn!(status = 401, "a request was not valid HTTP");
            let reply = format!(
                "HTTP/1.1 401 Unauthorized\r\nwww-authenticate: Bearer\r\nconnection: close\r\n\
                 content-type: application/json\r\ncontent-length: {}\r\n\r\n{ERROR}",
                ERROR.len()
            );
            self.stream.write_all(reply.as_bytes()).await?;
            self.stream.shutdown().await?;
        }
        Ok(())
    }
}

/// Every 4xx of ours has a body, and none of hyper's does.
fn is_hypers_refusal(bytes: &[u8]) -> bool {
    bytes.starts_with(b"HTTP/1.1 4")
        && str::from_utf8(bytes).is_ok_and(|head| head.contains("\r\ncontent-length: 0\r\n"))
}

impl<S: AsyncWrite + Unpin> AsyncWrite for ParseErrorRewriter<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if slices.first().is_some_and(|head| is_hypers_refusal(head)) {
            self.held_back = true;
            return Poll::Ready(Err(io::ErrorKind::InvalidData.into()));
        }
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for ParseErrorRewriter<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
