//! Ending a read whose client has left.
//!
//! hyper can do that only for every request alike. A client may close its sending side after a
//! batch and still wait for the receipt, so we watch the socket ourselves, and only for reads.

use std::io;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, Interest, ReadBuf};
use tokio::net::tcp::OwnedReadHalf;

use crate::mutex::lock;

/// A read that is quicker than this is answered even if its client has stopped sending.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// A read that fills hyper's 8 KiB makes it double that, for as long as the connection lasts.
const MAX_READ_BYTES: usize = 8000;

/// The receiving side of a socket, which hyper reads from while a request watches it.
pub struct WatchedReader(Mutex<OwnedReadHalf>);

impl WatchedReader {
    pub fn new(reader: OwnedReadHalf) -> Self {
        Self(Mutex::new(reader))
    }

    pub async fn until_client_leaves(&self) {
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            let readiness = lock(&self.0).ready(Interest::READABLE).now_or_never();
            if readiness.is_some_and(|ready| ready.map_or(true, |ready| ready.is_read_closed())) {
                return;
            }
        }
    }
}

impl AsyncRead for &WatchedReader {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining().min(MAX_READ_BYTES);
        let mut part = ReadBuf::new(buffer.initialize_unfilled_to(room));
        ready!(Pin::new(&mut *lock(&self.0)).poll_read(context, &mut part))?;
        let read = part.filled().len();
        buffer.advance(read);
        Poll::Ready(Ok(()))
    }
}
