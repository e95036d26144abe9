//! `spinslip conform`

use std::io::{Read, Write, stderr, stdin, stdout};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Certificate;
use url::Url;

use crate::conform::server::{Access, Settings};
use crate::conform::{CaseInfo, Conclusion, PlannedCase, Report, client, server};

const COULD_NOT_TEST: u8 = 2;
const MAX_TOKEN_BYTES: u64 = 16 * 1024;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    subject: Subject,
    /// List the cases without running them
    #[arg(long, global = true)]
    list: bool,
    /// Run only this case; may be repeated
    #[arg(long = "case", value_name = "ID", global = true)]
    cases: Vec<String>,
    /// The report's form
    #[arg(long, value_enum, default_value = "text", global = true)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Judge a server, in throwaway accounts made with SPINSLIP_ADMIN_TOKEN
    Server(ServerArgs),
    /// Judge a phone app or any other client
    Client {
        /// A shell command that syncs once; without it, you are told when to sync
        #[arg(long, value_name = "CMD")]
        exec: Option<String>,
        /// Where the client finds the tester
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
        listen: SocketAddr,
    },
}

#[derive(clap::Args)]
struct ServerArgs {
    /// The server's address, or its ingest URL
    #[arg(long)]
    url: Option<Url>,
    /// Read an ingest token from standard input, and work in its account
    #[arg(long, requires = "allow_writes")]
    token_stdin: bool,
    /// Accept that test plays stay in that account
    #[arg(long)]
    allow_writes: bool,
    /// Judge a lone ingest route, such as a Supabase function; minor departures only warn
    #[arg(long, requires = "token_stdin")]
    ingest_only: bool,
    /// Trust only the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Also run the cases that flood or stall the server, as naming one with --case does
    #[arg(long)]
    heavy: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

pub fn run(args: Args) -> ExitCode {
    let outcome = match &args.subject {
        Subject::Server(target) => args.judge(server::cases(target.ingest_only), |cases| {
            server::run(target.settings(!args.cases.is_empty())?, cases, rerun())
        }),
        Subject::Client { exec, listen } => args
            .judge(client::cases(), |cases| client::run(exec.as_deref(), *listen, cases, rerun())),
    };
    outcome.unwrap_or_else(|error| {
        let _ = writeln!(stderr(), "error: {error:#}");
        ExitCode::from(COULD_NOT_TEST)
    })
}

impl Args {
    fn judge<T>(
        &self,
        cases: Vec<PlannedCase<T>>,
        run: impl FnOnce(&[PlannedCase<T>]) -> Result<Report>,
    ) -> Result<ExitCode> {
        let cases = self.chosen(cases)?;
        if self.list {
            writeln!(stdout(), "{}", self.listing(&cases)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let report = run(&cases)?;
        let text = match self.format {
            Format::Text => report.text(),
            Format::Json => serde_json::to_string_pretty(&report)?,
            Format::Junit => report.junit()?,
        };
        writeln!(stdout(), "{text}")?;
        Ok(match report.verdict {
            Conclusion::Conforms => ExitCode::SUCCESS,
            Conclusion::DoesNotConform => ExitCode::FAILURE,
            Conclusion::CouldNotTest => ExitCode::from(COULD_NOT_TEST),
        })
    }

    fn chosen<T>(&self, mut cases: Vec<PlannedCase<T>>) -> Result<Vec<PlannedCase<T>>> {
        for id in &self.cases {
            let is_known = cases.iter().any(|case| case.info.id == id);
            ensure!(is_known, "there is no case {id:?}; see --list");
        }
        if !self.cases.is_empty() {
            cases.retain(|case| self.cases.iter().any(|id| id == case.info.id));
        }
        Ok(cases)
    }

    fn listing<T>(&self, cases: &[PlannedCase<T>]) -> Result<String> {
        let cases = cases.iter().map(|case| case.info);
        let line = |case: CaseInfo| format!("{:<24} {:<6} {}", case.id, case.level, case.claim);
        Ok(match self.format {
            Format::Text => cases.map(line).collect::<Vec<_>>().join("\n"),
            Format::Json => serde_json::json!({"cases": cases.collect::<Vec<_>>()}).to_string(),
            Format::Junit => bail!("--list prints text or json"),
        })
    }
}

impl ServerArgs {
    fn settings(&self, names_cases: bool) -> Result<Settings> {
        let (base_url, ingest_path) = split(self.url.as_ref().context("--url is required")?)?;
        Ok(Settings {
            base_url,
            ingest_path,
            access: self.access()?,
            authorities: self.ca_cert.as_deref().map_or(Ok(Vec::new()), authorities)?,
            allows_heavy: self.heavy || names_cases,
            is_ingest_only: self.ingest_only,
        })
    }

    fn access(&self) -> Result<Access> {
        if self.token_stdin {
            let token = std::io::read_to_string(stdin().take(MAX_TOKEN_BYTES))?;
            ensure!(!token.trim().is_empty(), "the token is empty");
            return Ok(Access::Token(token.trim().to_owned()));
        }
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let token = variable("SPINSLIP_ADMIN_TOKEN")
            .context("set SPINSLIP_ADMIN_TOKEN, or use --token-stdin --allow-writes")?;
        let jwt_secret = variable("SPINSLIP_JWT_SECRET");
        Ok(Access::Admin { token: token.trim().to_owned(), jwt_secret })
    }
}

/// The base URL and the ingest path. A Supabase function answers only at the longer one.
fn split(url: &Url) -> Result<(String, &'static str)> {
    const PATHS: [&str; 2] = ["/functions/v1/ingest", "/v1/ingest"];
    let is_plain =
        !url.authority().contains('@') && url.query().is_none() && url.fragment().is_none();
    ensure!(
        matches!(url.scheme(), "http" | "https") && is_plain,
        "--url must be http(s), with no password or query"
    );
    let url = url.as_str().trim_end_matches('/');
    let given = PATHS.into_iter().find_map(|path| Some((url.strip_suffix(path)?, path)));
    let (base_url, ingest_path) = given.unwrap_or((url, PATHS[1]));
    Ok((base_url.to_owned(), ingest_path))
}

fn authorities(path: &Path) -> Result<Vec<Certificate>> {
    let pem = std::fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
    let certificates = Certificate::from_pem_bundle(&pem)?;
    ensure!(!certificates.is_empty(), "{path:?} holds no PEM certificate");
    Ok(certificates)
}

/// This command line, without its choice of cases.
fn rerun() -> String {
    let mut words = vec!["spinslip".to_owned()];
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = arguments.next() {
        if word == "--case" {
            arguments.next();
        } else if !word.starts_with("--case=") {
            words.push(word);
        }
    }
    shell_words::join(words)
}
