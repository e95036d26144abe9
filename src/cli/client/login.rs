//! `spinslip login`

use std::io::{BufRead, IsTerminal, Read, Write, stdin, stdout};
use std::net::SocketAddr;

use anyhow::{Context as _, Result, bail, ensure};
use clap::ArgGroup;

use super::context::{Context, ContextArgs};
use crate::cli::arguments::validated;
use crate::client::atproto::{Directories, Handle, Located};
use crate::client::sign_in::SignIn;
use crate::client::{Credential, Pds, Secret, Server, ServerUrl};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("account"))]
pub struct Args {
    /// The server's address, such as https://plays.example.com [default: where the profile is signed in]
    #[arg(long, value_name = "URL", group = "account", value_parser = validated::<ServerUrl>)]
    server: Option<ServerUrl>,

    /// Read the token from standard input; on a terminal it is asked for
    #[arg(long, conflicts_with_all = ["handle", "pds", "password_stdin"])]
    token_stdin: bool,

    /// Send what waits for the profile's former account to this one instead
    #[arg(long)]
    move_spool: bool,

    #[command(flatten)]
    pds: PdsArgs,

    #[command(flatten)]
    context: ContextArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "PDS")]
struct PdsArgs {
    /// An AT Protocol account, such as name.example.com. What is posted to it is public
    #[arg(long, value_name = "NAME", group = "account", value_parser = validated::<Handle>)]
    handle: Option<Handle>,

    /// The address of its PDS [default: found from the handle]
    #[arg(long, value_name = "URL", conflicts_with = "server", value_parser = validated::<ServerUrl>)]
    pds: Option<ServerUrl>,

    /// Read an app password from standard input; on a terminal it is asked for
    #[arg(long, conflicts_with = "server")]
    password_stdin: bool,

    /// The directory in which a did:plc is looked up
    #[arg(long, value_name = "URL", env = "SPINSLIP_PLC_URL", default_value = "https://plc.directory", value_parser = validated::<ServerUrl>, hide_short_help = true)]
    plc_url: ServerUrl,

    /// The DNS server that is asked for the handle's DID [default: the system's]
    #[arg(long, value_name = "IP:PORT", env = "SPINSLIP_DNS_SERVER", hide_short_help = true)]
    dns_server: Option<SocketAddr>,
}

pub fn run(Args { mut server, token_stdin, move_spool, mut pds, context }: Args) -> Result<()> {
    context.run(|context| {
        if server.is_none() && pds.handle.is_none() {
            match context.profile.credential().ok().flatten() {
                Some(Credential::Server(saved)) if !pds.password_stdin && pds.pds.is_none() => {
                    server = Some(saved.url);
                }
                Some(Credential::Pds(saved)) if !token_stdin => {
                    pds.handle = Some(saved.handle);
                    pds.pds.get_or_insert(saved.url);
                }
                _ => bail!("say where to sign in, with --server URL or --handle NAME"),
            }
        }
        let secret = if server.is_some() { "token" } else { "password" };
        ensure!(
            token_stdin || pds.password_stdin || stdin().is_terminal(),
            "there is no terminal to ask for the {secret}; pipe it in, with --{secret}-stdin"
        );
        let sign_in = SignIn::begin(&context.profile, pds.handle.as_ref())?;
        let credential = match server {
            Some(url) => {
                let token = Secret::new(&read_secret(&format!("Token for {url}"))?)?;
                Credential::Server(Server::sign_in(&context.http(), url, token)?)
            }
            None => Credential::Pds(pds.sign_in(context)?),
        };
        sign_in.finish(credential.clone(), &context.settings, move_spool)?;
        let is_public = matches!(credential, Credential::Pds(_));
        let caution = if is_public { " What is posted there is public." } else { "" };
        Ok(writeln!(stdout(), "Signed in as {credential}.{caution}")?)
    })
}

impl PdsArgs {
    fn sign_in(self, context: &Context) -> Result<Pds> {
        let handle = self.handle.context("--server or --handle is required")?;
        let (url, did) = match self.pds {
            Some(url) => (url, None),
            None => {
                let timeout = context.settings.http_timeout();
                let directories = Directories { plc: self.plc_url, dns: self.dns_server, timeout };
                let Located { did, pds } = directories
                    .locate(&handle)
                    .with_context(|| format!("cannot find the PDS of {handle} (--pds names it)"))?;
                (pds, Some(did))
            }
        };
        let password = read_secret(&format!("App password for {handle} at {url}"))?;
        ensure!(!password.is_empty(), "the password is empty");
        let collection = context.settings.play_collection.clone();
        let pds = Pds::sign_in(&context.http(), url, handle, &password, collection)?;
        ensure!(
            did.is_none_or(|did| did == *pds.did()),
            "{} signed in to another account than that of {}",
            pds.url,
            pds.handle
        );
        Ok(pds)
    }
}

fn read_secret(prompt: &str) -> Result<String> {
    let mut line = String::new();
    let outcome = if stdin().is_terminal() {
        rpassword::prompt_password(format!("{prompt}: ")).map(|typed| line = typed)
    } else {
        stdin().lock().take(Secret::MAX_BYTES as u64 + 1).read_line(&mut line).map(drop)
    };
    outcome.context("cannot read the secret")?;
    Ok(line.trim_start_matches('\u{feff}').trim().to_owned())
}
