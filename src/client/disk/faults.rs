//! Crashes and disk errors on demand, for the tests. A release build has none of this.
//!
//! `SPINSLIP_TEST_FAULT` is `crash N`, `fail N` or `fill N`: at change number N the process is
//! killed, gets one I/O error, or finds the disk full from then on. `SPINSLIP_TEST_TRACE` names a
//! file that lists the changes.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use nix::errno::Errno;
use nix::sys::signal::{Signal, raise};

static CHANGES: AtomicUsize = AtomicUsize::new(0);

pub fn before(verb: &str, path: &Path) -> io::Result<()> {
    let change = CHANGES.fetch_add(1, Ordering::Relaxed);
    if let Some(trace) = std::env::var_os("SPINSLIP_TEST_TRACE") {
        let mut trace = OpenOptions::new().append(true).create(true).open(trace)?;
        writeln!(trace, "{verb}\t{}", path.display())?;
    }
    let fault = std::env::var("SPINSLIP_TEST_FAULT").unwrap_or_default();
    match fault.split_once(' ').and_then(|(kind, at)| Some((kind, at.parse::<usize>().ok()?))) {
        Some(("crash", at)) if change == at => Ok(raise(Signal::SIGKILL)?),
        Some(("fail", at)) if change == at => Err(Errno::EIO.into()),
        Some(("fill", at)) if change >= at => Err(Errno::ENOSPC.into()),
        _ => Ok(()),
    }
}
