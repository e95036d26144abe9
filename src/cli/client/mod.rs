//! The commands that send plays. None of them needs the database or an async runtime.

mod apple;
mod context;
mod drain;
mod flush;
mod input;
mod log;
mod login;
mod logout;
mod player;
mod post;
mod repo;
mod retry;
mod settings;
mod stats;
mod status;
mod sync;
mod track;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in to a server or a PDS, to send plays to it
    Login(login::Args),
    /// Queue one play and return at once; it is sent in the background
    Post(post::Args),
    /// Report what a player is doing; a track is queued once half of it, or four minutes, is heard
    Player(player::Args),
    /// Queue and send what is new in a recently-played list
    Sync(sync::Args),
    /// Send what waits, now and in the foreground
    Flush(flush::Args),
    /// Show what waits, what was set aside and the last error
    Status(status::Args),
    /// Show the recent syncs and attempts to send
    Log(log::Args),
    /// Queue again what failed, expired or was dropped
    Retry(retry::Args),
    /// List the plays that the server or the PDS holds
    Repo(repo::Args),
    /// Send a library's own play counts
    Stats(stats::Args),
    /// Print an Apple Music developer token, with which to get a user token
    AppleToken(apple::KeyArgs),
    /// Sign out, and drop whatever was not sent
    Logout(logout::Args),
    #[command(hide = true)]
    Drain(drain::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Login(args) => login::run(args),
        Command::Post(args) => post::run(args),
        Command::Player(args) => player::run(args),
        Command::Sync(args) => sync::run(args),
        Command::Flush(args) => flush::run(args),
        Command::Status(args) => status::run(args),
        Command::Log(args) => log::run(args),
        Command::Retry(args) => retry::run(args),
        Command::Repo(args) => repo::run(args),
        Command::Stats(args) => stats::run(args),
        Command::AppleToken(args) => apple::print_token(&args),
        Command::Logout(args) => logout::run(args),
        Command::Drain(args) => drain::run(args),
    }
}
