//! `spinslip conform`

use std::io::{Read, Write, stderr, stdin, stdout};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::conform::report::Report;
use crate::conform::server::Access;
use crate::conform::{Case, client, server};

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
    /// Judge a server, in a throwaway account made with SPINSLIP_ADMIN_TOKEN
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
    /// The server's address
    #[arg(long)]
    url: Option<Url>,
    /// Read an ingest token from standard input, and work in its account
    #[arg(long, requires = "allow_writes")]
    token_stdin: bool,
    /// Accept that test plays stay in that account
    #[arg(long)]
    allow_writes: bool,
    /// Trust only the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

pub fn run(args: Args) -> ExitCode {
    let outcome = match &args.subject {
        Subject::Server(target) => args.judge(server::cases(), |cases| target.judge(cases)),
        Subject::Client { exec, listen } => args.judge(client::CASES.iter().collect(), |cases| {
            client::run(exec.as_deref(), *listen, cases, rerun())
        }),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let _ = writeln!(stderr(), "error: {error:#}");
        COULD_NOT_TEST
    }))
}

impl Args {
    fn judge<T>(
        &self,
        mut cases: Vec<&Case<T>>,
        run: impl FnOnce(&[&Case<T>]) -> Result<Report>,
    ) -> Result<u8> {
        for id in &self.cases {
            ensure!(
                cases.iter().any(|case| case.about.id == id),
                "there is no case {id:?}; see --list"
            );
        }
        cases.retain(|case| {
            self.cases.is_empty() || self.cases.iter().any(|id| id == case.about.id)
        });
        if self.list {
            let abouts: Vec<_> = cases.iter().map(|case| case.about).collect();
            let lines =
                abouts.iter().map(|it| format!("{:<24} {:<6} {}", it.id, it.level, it.claim));
            let text = match self.format {
                Format::Json => serde_json::json!({"cases": abouts}).to_string(),
                Format::Text | Format::Junit => lines.collect::<Vec<_>>().join("\n"),
            };
            writeln!(stdout(), "{text}")?;
            return Ok(0);
        }
        let report = run(&cases)?;
        let text = match self.format {
            Format::Text => report.text(),
            Format::Json => serde_json::to_string_pretty(&report)?,
            Format::Junit => report.junit()?,
        };
        writeln!(stdout(), "{text}")?;
        Ok(report.exit_code())
    }
}

impl ServerArgs {
    fn judge(&self, cases: &[&Case<server::Target>]) -> Result<Report> {
        let url = self.url.as_ref().context("--url is required")?;
        let is_plain = url.authority().find('@').is_none()
            && url.query().is_none()
            && url.fragment().is_none();
        ensure!(
            matches!(url.scheme(), "http" | "https") && is_plain,
            "--url must be http(s), with no password or query"
        );
        let base_url = url
            .as_str()
            .trim_end_matches('/')
            .trim_end_matches("/v1/ingest")
            .trim_end_matches("/functions");
        let authorities = match &self.ca_cert {
            Some(path) => reqwest::Certificate::from_pem_bundle(
                &std::fs::read(path).with_context(|| format!("cannot read {path:?}"))?,
            )?,
            None => Vec::new(),
        };
        let mut report = Report::new(base_url.to_owned(), rerun());
        server::run(base_url, self.access()?, authorities, cases, &mut report)?;
        Ok(report)
    }

    fn access(&self) -> Result<Access> {
        if self.token_stdin {
            let token = std::io::read_to_string(stdin().take(MAX_TOKEN_BYTES))?;
            ensure!(!token.trim().is_empty(), "the token is empty");
            return Ok(Access::Token(token.trim().to_owned()));
        }
        let token = std::env::var("SPINSLIP_ADMIN_TOKEN").unwrap_or_default();
        ensure!(
            !token.trim().is_empty(),
            "set SPINSLIP_ADMIN_TOKEN, or use --token-stdin --allow-writes"
        );
        Ok(Access::Admin(token.trim().to_owned()))
    }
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
