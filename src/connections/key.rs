//! The key that encrypts credentials. It is outside the database, or it would protect nothing.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use rand::distr::{Alphanumeric, SampleString};
use tempfile::NamedTempFile;

use crate::model::hash;
use crate::sealing::SealingKey;

const VARIABLE: &str = "SPINSLIP_SECRET_KEY";
const FILE_NAME: &str = "secret.key";
const MIN_BYTES: usize = 16;

pub struct Key {
    pub sealing: SealingKey,
    /// It tells which key a credential was encrypted with.
    pub id: i64,
}

pub struct KeySource {
    folder: Option<PathBuf>,
    key: OnceLock<Key>,
}

impl Key {
    fn new(secret: &str) -> Option<Self> {
        let secret = secret.trim();
        let id = hash(&format!("id of {secret}"), [""; 0]);
        (secret.len() >= MIN_BYTES)
            .then(|| Self { sealing: SealingKey::new("credential", secret), id })
    }
}

impl KeySource {
    /// The variable, or else a file in the data folder, if there is one that lasts.
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        let secret = std::env::var_os(VARIABLE).filter(|secret| !secret.is_empty());
        let key = secret.as_ref().and_then(|secret| Key::new(secret.to_str()?));
        ensure!(
            key.is_some() == secret.is_some(),
            "{VARIABLE} must be text of at least {MIN_BYTES} bytes"
        );
        Ok(Self { folder, key: key.map_or_else(OnceLock::new, OnceLock::from) })
    }

    pub fn id(&self) -> Option<i64> {
        self.existing().map(|key| key.id)
    }

    /// The file is looked for until it is found, since another process may create it.
    pub(super) fn existing(&self) -> Option<&Key> {
        self.key.get().or_else(|| {
            let key = Key::new(&fs::read_to_string(self.folder.as_ref()?.join(FILE_NAME)).ok()?)?;
            Some(self.key.get_or_init(|| key))
        })
    }

    pub(super) fn existing_or_new(&self) -> Result<&Key> {
        if let Some(key) = self.existing() {
            return Ok(key);
        }
        let advice = format!("set {VARIABLE} to 32 random characters");
        let folder = self.folder.as_ref();
        let folder = folder.with_context(|| format!("there is nowhere to keep a key; {advice}"))?;
        let path = folder.join(FILE_NAME);
        let cannot_use =
            || format!("cannot use {} as the key; mend that, or {advice}", path.display());
        create(folder, &path).with_context(cannot_use)?;
        self.existing().with_context(cannot_use)
    }
}

/// The file appears whole or not at all, and of two that race, the first stays.
fn create(folder: &Path, path: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", Alphanumeric.sample_string(&mut rand::rng(), 43))?;
    // A command that root runs must leave a key that the server's user can read.
    if nix::unistd::geteuid().is_root() {
        fchown(file.as_file(), Some(folder.metadata()?.uid()), None)?;
    }
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
        _ => File::open(folder)?.sync_all(),
    }
}
