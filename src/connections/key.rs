//! The key that encrypts credentials. It is outside the database, or it would protect nothing.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use rand::distr::{Alphanumeric, SampleString};

use crate::draft_file::DraftFile;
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
            let key = read(&self.folder.as_ref()?.join(FILE_NAME))?.1;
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
        create(&path, &Alphanumeric.sample_string(&mut rand::rng(), 43))
            .with_context(cannot_use)?;
        self.existing().with_context(cannot_use)
    }

    /// The file that holds the key in use. A key from the variable has none.
    pub fn file(&self) -> Option<PathBuf> {
        let path = self.folder.as_ref()?.join(FILE_NAME);
        (read(&path)?.1.id == self.id()?).then_some(path)
    }

    /// Keeps a copy of the key's file. Each key has a name of its own, since older backups need
    /// the older key.
    pub fn copy_into(&self, folder: &Path) -> std::io::Result<()> {
        let Some((secret, key)) = self.file().and_then(|path| read(&path)) else { return Ok(()) };
        create(&folder.join(copy_name(key.id)), &secret)
    }

    /// If there is no key yet, takes the one with this id from a copy in `folder`.
    pub fn recover(&self, id: i64, folder: &Path) -> std::io::Result<()> {
        let mut copies =
            [FILE_NAME, &copy_name(id)].map(|name| read(&folder.join(name))).into_iter().flatten();
        match (self.id(), &self.folder, copies.find(|(_, key)| key.id == id)) {
            (None, Some(own), Some((secret, _))) => create(&own.join(FILE_NAME), &secret),
            _ => Ok(()),
        }
    }
}

fn copy_name(id: i64) -> String {
    format!("secret-{id:016x}.key")
}

fn read(path: &Path) -> Option<(String, Key)> {
    let secret = fs::read_to_string(path).ok()?;
    Key::new(&secret).map(|key| (secret, key))
}

fn create(path: &Path, secret: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = DraftFile::for_owner_of_folder(path)?;
    writeln!(draft.file(), "{}", secret.trim())?;
    draft.create()
}
