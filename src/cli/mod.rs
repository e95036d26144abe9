//! The command line: a file per command, which reads its settings, wires the parts and prints.

mod account;
mod admin_link;
mod admin_token;
mod arguments;
mod backup;
mod backup_folder;
mod client;
mod completions;
mod conform;
mod connection;
mod correction;
mod cover;
mod database;
mod doctor;
mod export;
mod health;
mod import;
mod in_account;
mod logging;
mod output;
mod rebuild;
mod rejected;
mod restore;
mod sender;
mod serve;
mod signals;
mod suggestion;
mod token;
mod welcome;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::in_account::InAccount;

/// Your music plays in a PostgreSQL database you own, and a now-playing card for your site
#[derive(Parser)]
#[command(name = "spinslip", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(serve::Args),
    /// Create, list, change and delete accounts
    Account(account::Args),
    /// Create, list, rotate and revoke the tokens that send plays
    Token(InAccount<token::Action>),
    /// See the batches that got a 400, and rescue their good items
    Rejected(InAccount<rejected::Action>),
    /// Fetch plays from another service, or pass listens on to one
    Connection(InAccount<connection::Action>),
    /// See each sender's last play and its log, and say when it counts as silent
    Sender(InAccount<sender::Action>),
    /// See what has stopped working, and dismiss what needs no mending
    Health(InAccount<health::Action>),
    /// Bring in a history from another service, or from an export
    Import(import::Args),
    /// Write out an account's history
    Export(export::Args),
    /// Save every account and all its data to one file, while the server runs
    Backup(backup::Args),
    /// Bring everything back from a backup, into an empty database
    Restore(restore::Args),
    /// Check the database, the disk, the clock, the last backup and the proxy
    Doctor(doctor::Args),
    /// Rename, merge, split or hide what was played, and undo that
    Correction(InAccount<correction::Action>),
    /// See the corrections that seem called for, and accept or dismiss them
    Suggestion(InAccount<suggestion::Action>),
    /// Set, remove and list albums' covers
    Cover(InAccount<cover::Action>),
    /// Count an account's listens afresh, from its plays and corrections
    Rebuild(rebuild::Args),
    /// Print a link that signs you in to your pages, once
    AdminLink(admin_link::Args),
    /// Print a token for the admin API, good for an hour
    AdminToken(admin_token::Args),
    #[command(flatten)]
    Client(client::Command),
    /// Test that a server, or a phone app, loses no play
    Conform(conform::Args),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Args),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli: Cli = match arguments::parse() {
        Ok(cli) => cli,
        Err(exit_code) => return exit_code,
    };
    let outcome = match cli.command {
        Command::Serve(args) => block_on(serve::run(args)),
        Command::Account(args) => block_on(account::run(args)),
        Command::Token(args) => block_on(args.run(token::perform)),
        Command::Rejected(args) => block_on(args.run(rejected::perform)),
        Command::Connection(args) => block_on(args.run_with_key(connection::perform)),
        Command::Sender(args) => block_on(args.run(sender::perform)),
        Command::Health(args) => block_on(args.run_with_key(health::perform)),
        Command::Import(args) => block_on(import::run(args)),
        Command::Export(args) => block_on(export::run(args)),
        Command::Backup(args) => block_on(backup::run(args)),
        Command::Restore(args) => block_on(restore::run(args)),
        Command::Doctor(args) => block_on(doctor::run(args)),
        Command::Correction(args) => block_on(args.run(correction::perform)),
        Command::Suggestion(args) => block_on(args.run(suggestion::perform)),
        Command::Cover(args) => block_on(args.run(cover::perform)),
        Command::Rebuild(args) => block_on(rebuild::run(args)),
        Command::AdminLink(args) => block_on(admin_link::run(args)),
        Command::AdminToken(args) => block_on(admin_token::run(args)),
        Command::Client(command) => client::run(command),
        Command::Conform(args) => return conform::run(args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(error) if is_broken_pipe(&error) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(command)
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
