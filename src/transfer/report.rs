//! What an import tells of each file.

use std::fmt;

use serde::Serialize;

use crate::formats::{Format, Tally};

#[derive(Debug, Default, Serialize)]
pub struct FileReport {
    pub file: String,
    /// Null if it was not recognised. A zip has a report for each format in it.
    pub format: Option<Format>,
    /// For `import --undo`. Null if nothing was added.
    pub import_id: Option<i64>,
    pub inserted: u64,
    /// The plays that the account already had.
    pub duplicates: u64,
    /// Those of the duplicates that it had from another source.
    pub matched: u64,
    pub song_stats: u64,
    pub deletions: u64,
    #[serde(flatten)]
    pub tally: Tally,
    /// Why some or all of the file was not imported.
    pub error: Option<String>,
}

impl fmt::Display for FileReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, inserted, duplicates, matched, song_stats, deletions, tally, .. } = self;
        let Some(format) = self.format else { return write!(formatter, "{file}: not imported") };
        writeln!(formatter, "{file}: {}", format.name())?;
        write!(formatter, "  {} read, {inserted} new, {duplicates} duplicate", tally.read)?;
        if *matched > 0 {
            write!(formatter, " ({matched} from another source)")?;
        }
        write!(formatter, ", {} skipped", tally.skipped)?;
        if format == Format::Spinslip {
            write!(formatter, "; {song_stats} song stats, {deletions} deletions")?;
        }
        for (reason, rows) in &tally.skipped_why {
            let (name, meaning) = reason.words();
            let examples: Vec<_> =
                tally.skipped_examples[reason].iter().map(ToString::to_string).collect();
            write!(formatter, "\n  {rows:>6} {name}: {meaning} ({})", examples.join(", "))?;
        }
        tally.warnings.iter().try_for_each(|warning| write!(formatter, "\n  Note: {warning}."))
    }
}
