//! What an import tells of each file.

use std::fmt;

use serde::Serialize;

use crate::formats::{Format, RowCounts};

#[derive(Debug, Default, Serialize)]
pub struct FileReport {
    pub file: String,
    /// Null if it was not recognised. A zip has a report for each format in it.
    pub format: Option<Format>,
    /// For `import --undo`. Null if the file left nothing to undo.
    pub import_id: Option<i64>,
    pub inserted: u64,
    /// The plays that the account already had.
    pub duplicates: u64,
    /// Those of the duplicates that it had from another sender. They are stored too, and join its listens.
    pub matched: u64,
    pub song_stats: u64,
    pub deletions: u64,
    pub corrections: u64,
    pub covers: u64,
    pub loves: u64,
    #[serde(flatten)]
    pub rows: RowCounts,
    /// Why some or all of the file was not imported.
    pub error: Option<String>,
}

impl FileReport {
    pub fn counts(&self) -> String {
        let Self {
            inserted, duplicates, matched, song_stats, deletions, corrections, rows, ..
        } = self;
        let mut counts = format!("{} read", rows.read);
        // A library has no plays to be new.
        if inserted + duplicates > 0 || *song_stats == 0 {
            counts += &format!(", {inserted} new, {duplicates} duplicate");
        }
        if *matched > 0 {
            counts += &format!(" ({matched} from another source)");
        }
        counts += &format!(", {} skipped", rows.skipped);
        for (count, noun) in [
            (song_stats, "song stat"),
            (deletions, "deletion"),
            (corrections, "correction"),
            (&self.covers, "cover"),
            (&self.loves, "love"),
        ] {
            if *count > 0 {
                counts += &format!("; {count} {noun}{}", if *count == 1 { "" } else { "s" });
            }
        }
        counts
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, rows, .. } = self;
        let Some(format) = self.format else { return write!(formatter, "{file}: not imported") };
        write!(formatter, "{file}: {}\n  {}", format.name(), self.counts())?;
        for (reason, count) in &rows.skipped_why {
            write!(formatter, "\n  {count:>6} {}: {}", reason.words().0, rows.explain(*reason))?;
        }
        rows.warnings.iter().try_for_each(|warning| write!(formatter, "\n  Note: {warning}."))
    }
}
