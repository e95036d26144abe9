//! The cluster on disk, made on first use and never made again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::binaries;
use super::folder::{CLUSTER, DataFolder, LOG, SUPERUSER};
use super::version::{RESTORE_ADVICE, RequiredVersion};

const STAGING_PREFIX: &str = "initdb-";

/// An initialised cluster, and programs that can open it.
pub struct Cluster {
    pub folder: DataFolder,
    pub binaries: PathBuf,
}

/// What to do about a data folder that has no cluster.
#[derive(Clone, Copy)]
pub enum IfMissing {
    Refuse,
    /// Creates one, unless the folder has had one before.
    CreateFirst,
    Create,
}

impl IfMissing {
    /// It creates nothing, so it can be asked before the folder is opened.
    pub fn check(self, data_dir: &Path) -> Result<()> {
        let (cluster, log) = (data_dir.join(CLUSTER), data_dir.join(LOG));
        let exists = cluster.try_exists();
        if exists
            .with_context(|| format!("cannot use {} as the data folder", data_dir.display()))?
        {
            return Ok(());
        }
        match self {
            Self::Refuse | Self::CreateFirst if log.exists() => bail!(
                "{} has gone; put it back, run `spinslip restore` with a backup, or delete {} to start with no plays",
                cluster.display(),
                log.display()
            ),
            Self::Refuse => bail!("there is no database in {}", data_dir.display()),
            Self::CreateFirst | Self::Create => Ok(()),
        }
    }
}

impl Cluster {
    pub async fn prepare(
        folder: DataFolder,
        binaries: Option<&Path>,
        if_missing: IfMissing,
    ) -> Result<Self> {
        ensure!(
            folder.runner.can_enter(&folder.home()).await?,
            "PostgreSQL will not run as root, and {} cannot enter {folder} or a folder above it; \
             choose a --data-dir such as /var/lib/spinslip, or run spinslip as another user",
            folder.runner
        );
        if_missing.check(folder.root())?;
        let exists = folder.cluster().try_exists()?;
        let wanted = if exists {
            RequiredVersion::Exactly(major_version(&folder)?)
        } else {
            RequiredVersion::AnySupported
        };
        let binaries = binaries::find(&folder, binaries, wanted).await?;
        let cluster = Self { folder, binaries };
        if !exists {
            cluster.initialise().await.context("cannot create the private PostgreSQL")?;
        }
        // The likeliest cause, after the first start, is a forgotten or mistyped setting.
        if !exists && matches!(if_missing, IfMissing::CreateFirst) {
            tracing::warn!("created a new, empty database in {}", cluster.folder);
        }
        Ok(cluster)
    }

    /// Builds under another name and renames, so that a crash leaves no half-made cluster.
    async fn initialise(&self) -> Result<()> {
        let home = self.folder.home();
        for entry in fs::read_dir(&home)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&home)?;
        self.folder.make_private(staging.path())?;

        // The C locale exists everywhere, and no system upgrade changes how it sorts an index.
        let mut initdb = self.folder.runner.command(self.binaries.join("initdb"));
        initdb.args(["--encoding=UTF8", "--locale=C", "--data-checksums", "--auth-local=trust"]);
        initdb
            .args(["--auth-host=reject", "--username", SUPERUSER, "--pgdata"])
            .arg(staging.path());
        let output = initdb.output().await?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.trim().replace('\n', "; "));

        fs::rename(staging.keep(), self.folder.cluster())?;
        File::open(&home)?.sync_all()?;
        // The folders above may be new too. One that cannot be synced is not one that we made.
        for folder in home.ancestors().skip(1) {
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

fn major_version(folder: &DataFolder) -> Result<u32> {
    let path = folder.cluster().join("PG_VERSION");
    let damaged = || format!("cannot read {}; {RESTORE_ADVICE}", path.display());
    fs::read_to_string(&path).with_context(damaged)?.trim().parse().with_context(damaged)
}
