//! Long computations, kept off the threads that serve requests.

use std::future::pending;
use std::panic::resume_unwind;

use tokio::task::spawn_blocking;

/// `block_in_place` would move the requests to a new thread instead. The allocator keeps a heap for
/// each thread, so their memory would then be taken a second time.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is stopping, and is about to drop the caller.
        Err(Err(_)) => pending().await,
    }
}
