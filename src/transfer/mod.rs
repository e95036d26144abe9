//! Import and export, for the command line and the pages alike.

mod compare;
mod dry_run;
mod export;
mod former;
mod import;
mod listenbrainz;
mod report;

pub use self::dry_run::DryRun;
pub use self::export::{ExportFormat, export};
pub use self::import::{Import, Stage};
pub use self::report::FileReport;
