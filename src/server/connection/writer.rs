//! The sending side of a socket, which gives up on a client that has stopped reading.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::AsyncWrite;
use tokio::net::tcp::OwnedWriteHalf;
use tokio_io_timeout::TimeoutWriter;

use crate::mutex::lock;

/// hyper writes to it while a request may change its time limit.
pub struct TimedWriter(Mutex<Pin<Box<TimeoutWriter<OwnedWriteHalf>>>>);

impl TimedWriter {
    pub fn new(writer: OwnedWriteHalf, time_limit: Duration) -> Self {
        let writer = Self(Mutex::new(Box::pin(TimeoutWriter::new(writer))));
        writer.set_time_limit(time_limit);
        writer
    }

    pub fn set_time_limit(&self, time_limit: Duration) {
        lock(&self.0).as_mut().set_timeout_pinned(Some(time_limit));
    }
}

impl AsyncWrite for &TimedWriter {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        lock(&self.0).as_mut().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        lock(&self.0).as_mut().poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        lock(&self.0).as_mut().poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        lock(&self.0).as_mut().poll_shutdown(context)
    }
}
