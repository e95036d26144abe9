//! `spinslip login`

use std::io::{BufRead, IsTerminal, Read, Write, stdin, stdout};

use anyhow::{Context, Result, ensure};

use super::context::ContextArgs;
use crate::cli::arguments::validated;
use crate::client::sign_in::SignIn;
use crate::client::{Credential, Secret, Server, ServerUrl};

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, such as https://plays.example.com
    #[arg(long, value_name = "URL", value_parser = validated::<ServerUrl>)]
    server: ServerUrl,

    /// Read the token from standard input; on a terminal it is asked for
    #[arg(long)]
    token_stdin: bool,

    /// Send what waits for the profile's former account to this one instead
    #[arg(long)]
    move_spool: bool,

    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.token_stdin || stdin().is_terminal(),
        "there is no terminal to ask for the token; pipe it in, with --token-stdin"
    );
    args.context.run(|context| {
        let sign_in = SignIn::begin(&context.profile)?;
        let token = Secret::new(&read_token().context("cannot read the token")?)?;
        let credential = Credential::Server(Server::sign_in(&context.http(), args.server, token)?);
        sign_in.finish(credential.clone(), &context.limits, args.move_spool)?;
        Ok(writeln!(stdout(), "Signed in as {credential}.")?)
    })
}

fn read_token() -> std::io::Result<String> {
    if stdin().is_terminal() {
        return rpassword::prompt_password("Token: ");
    }
    let mut line = String::new();
    stdin().lock().take(Secret::MAX_BYTES as u64 + 1).read_line(&mut line)?;
    Ok(line)
}
