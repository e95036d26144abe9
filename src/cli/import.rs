//! `spinslip import`

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use serde_json::json;

use super::account::AccountArg;
use super::arguments::validated;
use super::database::DatabaseArgs;
use super::output::{Output, counted, escape_controls, progress_bar, show_progress, table, time};
use crate::formats::{DateOrder, MAX_FILE_BYTES, Options};
use crate::ingest::Ingest;
use crate::store::{Account, Store, TimeZone};
use crate::transfer::{DryRun, FileReport, Import, Stage};

#[derive(clap::Args)]
pub struct Args {
    /// Exports from Last.fm, Spotify, ListenBrainz, Maloja, Koito, Apple Music, iTunes, Tidal, Pano
    /// Scrobbler, Rockbox, YouTube Music or spinslip, their zips, or CSV with artist, title and time
    /// columns. `-` is standard input
    #[arg(value_name = "FILE", required_unless_present_any = ["undo", "list"])]
    files: Vec<PathBuf>,
    /// For times in a table that name no zone [default: UTC for a service's export, else the account's]
    #[arg(long, value_name = "ZONE", value_parser = validated::<TimeZone>)]
    time_zone: Option<TimeZone>,
    /// For dates such as 03/04/2024, if the file does not show which it is
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    date_order: Option<DateOrder>,
    /// Also import what was played in Spotify's private sessions
    #[arg(long)]
    include_private: bool,
    /// Say what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the plays that only this import brought
    #[arg(long, value_name = "ID", conflicts_with_all = ["files", "dry_run", "list"])]
    undo: Option<i64>,
    /// List the imports, newest first
    #[arg(long, conflicts_with = "files")]
    list: bool,
    #[command(flatten)]
    account: AccountArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(args: Args) -> Result<()> {
    let perform = async |store: &Store| {
        let account = args.account.find(store).await?;
        match args.undo {
            Some(import) => undo(store, &account, import, &args.output).await,
            None if args.list => list(store, &account, &args.output).await,
            None => import(store, &account, &args).await,
        }
    };
    args.database.with_store(perform).await
}

async fn import(store: &Store, account: &Account, args: &Args) -> Result<()> {
    let bar = progress_bar();
    let mut import = Import {
        store: store.clone(),
        ingest: Ingest::new(store.clone()),
        account: account.id,
        options: Options {
            time_zone: args.time_zone.map(|zone| zone.0),
            account_zone: account.time_zone.0,
            include_private: args.include_private,
            date_order: args.date_order,
        },
        dry_run: args.dry_run.then(DryRun::default),
        progress: Arc::new({
            let bar = bar.clone();
            move |stage, done, total| show_stage(&bar, stage, done, total)
        }),
    };

    let mut reports = Vec::new();
    for path in &args.files {
        let name = path.to_string_lossy();
        let of_file = match open(path) {
            Ok(file) => import.file(&name, file).await,
            Err(error) => vec![FileReport {
                file: name.into(),
                error: Some(error.to_string()),
                ..FileReport::default()
            }],
        };
        if !args.output.json {
            bar.suspend(|| {
                of_file
                    .iter()
                    .try_for_each(|report| args.output.print(report, describe(report, account)))
            })?;
        }
        reports.extend(of_file);
    }
    bar.finish_and_clear();

    if args.output.json {
        args.output.print(&json!({"dry_run": args.dry_run, "files": reports}), "")?;
    } else if args.dry_run {
        args.output.note("This was a dry run: nothing was stored.");
    }
    let failures: Vec<_> = reports
        .iter()
        .filter_map(|report| {
            Some(escape_controls(&format!("{}: {}", report.file, report.error.as_ref()?)))
        })
        .collect();
    if !failures.is_empty() {
        bail!(failures.join("\nerror: "));
    }
    Ok(())
}

/// A pipe is copied to a temporary file, since a zip cannot be read from front to back.
fn open(path: &Path) -> io::Result<File> {
    let file = if path == Path::new("-") { standard_input()? } else { File::open(path)? };
    let kind = file.metadata()?.file_type();
    if kind.is_dir() {
        return Err(io::Error::other(
            "this is a folder; name the files in it, or the zip that it came from",
        ));
    }
    if kind.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut io::Read::take(file, MAX_FILE_BYTES + 1), &mut copy)?;
    Ok(copy)
}

/// Opened anew, a non-blocking pipe waits for its writer. A socket or another user's pipe cannot be.
fn standard_input() -> io::Result<File> {
    File::open("/dev/stdin").or_else(|_| io::stdin().as_fd().try_clone_to_owned().map(File::from))
}

fn show_stage(bar: &ProgressBar, stage: Stage, done: u64, total: u64) {
    bar.set_message(match stage {
        Stage::Reading => "Reading",
        Stage::Comparing => "Comparing",
        Stage::Storing => "Storing",
        Stage::Counting => "Counting",
    });
    show_progress(bar)(done, total);
}

fn describe(report: &FileReport, account: &Account) -> String {
    let flag = AccountArg::flag_for(account);
    let undo = report.import_id.map(|id| {
        format!("\n  This is import {id}; `spinslip import --undo {id}{flag}` removes it.")
    });
    escape_controls(&report.to_string()) + &undo.unwrap_or_default()
}

async fn list(store: &Store, account: &Account, output: &Output) -> Result<()> {
    let imports = store.imports(account.id).await?;
    let rows = imports.iter().map(|import| {
        let finished = import.finished_at.map_or_else(|| "unfinished".to_owned(), time);
        [
            import.id.to_string(),
            finished,
            import.format.clone(),
            import.plays.to_string(),
            escape_controls(&import.file_name),
        ]
    });
    output.print(
        &json!({"imports": imports}),
        table(["ID", "FINISHED", "FORMAT", "PLAYS", "FILE"], rows, "No imports."),
    )
}

async fn undo(store: &Store, account: &Account, import: i64, output: &Output) -> Result<()> {
    let undone = store.undo_import(account.id, import).await?;
    let mut removed = counted(undone.removed as usize, "play");
    if undone.removed_song_stats > 0 {
        removed += &format!(" and {}", counted(undone.removed_song_stats as usize, "song stat"));
    }
    output.print(&undone, format!("Removed {removed}."))?;
    if undone.kept > 0 {
        output.note(format!("Kept {} that a player or another import also brought.", undone.kept));
    }
    for file in &undone.import_again {
        let file = escape_controls(file);
        output.note(format!(
            "Some may also be in {file}; import that again to have them from there."
        ));
    }
    Ok(())
}
