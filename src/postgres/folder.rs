//! The data folder: what lies where in it, its locks, and who may enter.

use std::fmt;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::runner::Runner;
use crate::draft_file::give_to_owner_of;

pub const SUPERUSER: &str = "spinslip";

pub const CLUSTER: &str = "postgres/data";
pub const LOG: &str = "postgres.log";

/// No TCP port is opened; this only names the socket.
pub const PORT: u16 = 5432;

/// With `/.s.PGSQL.5432` after it, this fits a socket address on Linux and on macOS.
const MAX_SOCKET_DIR_BYTES: usize = 88;

#[derive(Clone, Copy)]
pub enum Lock {
    /// Held by the process that runs PostgreSQL.
    Owner,
    /// Held as well when that process is the server.
    Server,
    /// Inherited by PostgreSQL, and so held until the last of its processes has gone.
    Processes,
}

pub struct DataFolder {
    root: PathBuf,
    pub runner: Runner,
}

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let cannot_use = || format!("cannot use {} as the data folder", path.display());
        let root = create_root(path).with_context(cannot_use)?;
        let runner = Runner::for_folders([&root.join("postgres"), &root])?;
        let folder = Self { root, runner };
        folder.make_private(&folder.home()).with_context(cannot_use)?;
        Ok(folder)
    }

    /// The folder may have been replaced, by one that belongs to another user.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(&self.root)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The part that belongs to PostgreSQL's user.
    pub fn home(&self) -> PathBuf {
        self.root.join("postgres")
    }

    pub fn cluster(&self) -> PathBuf {
        self.root.join(CLUSTER)
    }

    pub fn has_cluster(&self) -> bool {
        self.cluster().join("PG_VERSION").exists()
    }

    pub fn pid_file(&self) -> PathBuf {
        self.cluster().join("postmaster.pid")
    }

    pub fn downloads(&self) -> PathBuf {
        self.root.join("binaries")
    }

    pub fn log(&self) -> PathBuf {
        self.root.join(LOG)
    }

    /// Inside the data folder if the path is short enough, and otherwise derived from it.
    pub fn socket_dir(&self) -> PathBuf {
        let home = self.home();
        if home.to_str().is_some_and(|path| path.len() <= MAX_SOCKET_DIR_BYTES) {
            return home;
        }
        let digest = Sha256::digest(home.as_os_str().as_bytes());
        PathBuf::from(format!("/tmp/spinslip-{}", hex::encode(&digest[..8])))
    }

    pub fn socket(&self) -> PathBuf {
        self.socket_dir().join(format!(".s.PGSQL.{PORT}"))
    }

    /// Spells out what sqlx would otherwise take from the `PG*` variables.
    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(self.socket_dir())
            .port(PORT)
            .username(SUPERUSER)
            .database("postgres")
            .ssl_mode(PgSslMode::Disable)
    }

    /// Creates a folder that only PostgreSQL's user can enter, or checks an existing one. That is
    /// all that guards the socket, which asks for no password.
    pub fn make_private(&self, folder: &Path) -> Result<()> {
        match DirBuilder::new().mode(0o700).create(folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
        let found = fs::symlink_metadata(folder)?;
        let (uid, gid) = self.runner.ids();
        ensure!(
            found.is_dir() && [uid, 0].contains(&found.uid()),
            "{} is not a folder that belongs to {}",
            folder.display(),
            self.runner
        );
        if found.uid() != uid {
            lchown(folder, Some(uid), Some(gid))?;
        }
        Ok(fs::set_permissions(folder, Permissions::from_mode(0o700))?)
    }

    pub fn lock_path(&self, lock: Lock) -> PathBuf {
        self.root.join(match lock {
            Lock::Owner => "owner.lock",
            Lock::Server => "server.lock",
            Lock::Processes => "postgres.lock",
        })
    }

    /// `None` if another process holds it. It is released when the file is closed.
    pub fn try_lock(&self, lock: Lock) -> Result<Option<File>> {
        self.try_lock_with(lock, File::try_lock)
    }

    /// Probes with a shared lock, so that two who ask at once do not mistake each other for a holder.
    pub fn is_locked(&self, lock: Lock) -> Result<bool> {
        Ok(self.try_lock_with(lock, File::try_lock_shared)?.is_none())
    }

    fn try_lock_with(
        &self,
        lock: Lock,
        take: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Option<File>> {
        let path = self.lock_path(lock);
        let file = open_for_append(&path)?;
        match take(&file) {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}

impl fmt::Display for DataFolder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.display().fmt(formatter)
    }
}

pub fn open_for_append(path: &Path) -> Result<File> {
    let open = || {
        let mut options = OpenOptions::new();
        options.create(true).append(true).mode(0o600);
        // Only a new file is given away, since an existing one could be a link to any other.
        match options.clone().create_new(true).open(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => options.open(path),
            created => {
                let file = created?;
                path.parent()
                    .map_or(Ok(()), |folder| give_to_owner_of(folder, &file))
                    .map(|()| file)
            }
        }
    };
    open().with_context(|| format!("cannot open {}", path.display()))
}

fn create_root(path: &Path) -> std::io::Result<PathBuf> {
    fs::create_dir_all(path)?;
    let root = path.canonicalize()?;
    // Under root, PostgreSQL's user has to pass through. Only an empty folder is ours to open up.
    if nix::unistd::geteuid().is_root() && fs::read_dir(&root)?.next().is_none() {
        let mode = fs::metadata(&root)?.mode();
        fs::set_permissions(&root, Permissions::from_mode(mode | 0o011))?;
    }
    Ok(root)
}
