//! Files to import.

use std::io::{Cursor, Write};

use serde_json::Value;
use zip::write::SimpleFileOptions;

use super::{Finished, Fixture, scratch_dir};

/// One of the small, invented exports in `tests/it/exports`.
pub fn sample_export(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/it/exports/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

impl Fixture {
    /// Imports these bytes, under a name that gives nothing away.
    pub async fn try_import(&self, contents: impl AsRef<[u8]>, flags: &[&str]) -> Finished {
        let folder = scratch_dir();
        let path = folder.path().join("file");
        std::fs::write(&path, contents).unwrap();
        self.run(&[&["import", path.to_str().unwrap()], flags].concat()).await
    }

    /// The report of an import that succeeds.
    pub async fn import(&self, contents: impl AsRef<[u8]>, flags: &[&str]) -> Value {
        self.try_import(contents, &[flags, &["--json"]].concat()).await.json()["files"][0].take()
    }

    pub async fn undo(&self, report: &Value) -> Value {
        self.run(&["import", "--json", "--undo", &report["import_id"].to_string()]).await.json()
    }
}
