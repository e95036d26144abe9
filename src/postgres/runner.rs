//! The user that PostgreSQL runs as: ourselves, unless we are root, which it refuses.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use nix::unistd::{Uid, User, getegid, geteuid};
use tokio::process::Command;

pub enum Runner {
    Ourselves,
    Other(User),
}

impl Runner {
    /// Under root: the first other user who owns one of `folders`, else `postgres`, else `nobody`.
    pub fn for_folders(folders: [&Path; 2]) -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self::Ourselves);
        }
        let owners = folders.into_iter().flat_map(Path::metadata).map(|it| Uid::from_raw(it.uid()));
        let owner = owners.filter(|uid| !uid.is_root()).find_map(|uid| User::from_uid(uid).ok()?);
        let named = |name| User::from_name(name).ok().flatten();
        let user = owner.or_else(|| named("postgres")).or_else(|| named("nobody"));
        user.map(Self::Other).context(
            "PostgreSQL will not run as root, and there is no user postgres or nobody; \
             run spinslip as another user",
        )
    }

    pub fn ids(&self) -> (u32, u32) {
        match self {
            Self::Ourselves => (geteuid().as_raw(), getegid().as_raw()),
            Self::Other(user) => (user.uid.as_raw(), user.gid.as_raw()),
        }
    }

    /// A command without our environment, which holds secrets, and in its own process group, so
    /// that Ctrl-C does not stop the database under requests in flight.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("LC_ALL", "C").env("PATH", "/usr/bin:/bin");
        command.current_dir("/").process_group(0).stdin(Stdio::null());
        if let Self::Other(user) = self {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    pub async fn can_enter(&self, folder: &Path) -> Result<bool> {
        let mut enter = self.command("/bin/sh");
        enter.args(["-c", r#"cd "$0""#]).arg(folder);
        let ran = enter.output().await.with_context(|| format!("cannot run /bin/sh as {self}"))?;
        Ok(ran.status.success())
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ourselves => formatter.write_str("this user"),
            Self::Other(user) => write!(formatter, "the user {}", user.name),
        }
    }
}
