//! Starting a drainer that holds nothing of its caller's: no pipe, terminal, group or folder.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{close, getpgrp, getpid, setsid};

use crate::client::{Spool, disk};

#[derive(PartialEq)]
pub enum Detached {
    ThisProcess,
    /// A child process drains the spool, so this one should exit.
    Successor,
}

/// Starts a drainer in its own process group, since a player may kill its hook's group.
pub(super) fn spawn(spool: &Spool) -> io::Result<()> {
    let mut child = command(spool)?.process_group(0).spawn()?;
    // A caller that lives on, as `sync --every` does, must not collect zombies.
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

/// A drainer must call this before it opens any file, because it closes every descriptor.
pub fn detach(spool: &Spool) -> io::Result<Detached> {
    close_inherited_files()?;
    // The leader of a group cannot leave its terminal's session, but its child can.
    if getpgrp() == getpid() {
        return command(spool)?.spawn().map(|_| Detached::Successor);
    }
    setsid()?;
    Ok(Detached::ThisProcess)
}

/// Closes every descriptor but the standard three.
pub fn close_inherited_files() -> io::Result<()> {
    let open = disk::names(Path::new("/dev/fd"))?;
    for descriptor in open.iter().filter_map(|name| name.to_str()?.parse::<RawFd>().ok()) {
        if descriptor > 2 {
            let _ = close(descriptor);
        }
    }
    Ok(())
}

fn command(spool: &Spool) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("drain").arg(spool.state_dir.root()).arg(spool.id.as_str()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}
