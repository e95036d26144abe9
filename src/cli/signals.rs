//! SIGTERM and SIGINT.

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};

/// Takes over both signals now, and resolves at the first of them.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// A signal drops the work, which can then remove what it has half written.
pub async fn unless_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        () = stop_signal()? => bail!("it was interrupted"),
    }
}
