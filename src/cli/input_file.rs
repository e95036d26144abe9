//! Opening a file that a command reads more than once, such as a zip or a backup.

use std::fs::File;
use std::io::{self, Read, stdin};
use std::os::fd::AsFd;
use std::path::Path;

/// `-` is standard input. What comes from a pipe is kept in a temporary file, up to `max_bytes`.
pub fn open(path: &Path, max_bytes: u64) -> io::Result<File> {
    // `/dev/stdin` cannot be opened if it is a socket, or another user's pipe as under sudo.
    let file = if path == Path::new("-") {
        File::from(stdin().as_fd().try_clone_to_owned()?)
    } else {
        File::open(path)?
    };
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut file.take(max_bytes), &mut copy)?;
    Ok(copy)
}
