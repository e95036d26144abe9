//! What every client command starts from and ends with.

use std::fmt::Display;
use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context as _, Error, Result, anyhow};
use clap::builder::BoolishValueParser;

use super::settings::SettingArgs;
use crate::cli::arguments::validated;
use crate::cli::output::escape_controls;
use crate::client::log::Run;
use crate::client::{
    Cause, Credential, Enqueuer, FlushReport, Flusher, Http, Profile, ProfileName, SendError,
    Settings, Spool, SpoolId, StateDir, drainer,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Client")]
pub struct ContextArgs {
    /// Which sign-in to use
    #[arg(long, value_name = "NAME", env = "SPINSLIP_PROFILE", default_value = "default", value_parser = validated::<ProfileName>)]
    profile: ProfileName,

    /// Where credentials and unsent plays are kept [default: the platform's state folder]
    #[arg(long, value_name = "FOLDER", env = "SPINSLIP_STATE_DIR")]
    state_dir: Option<PathBuf>,

    /// Start nothing in the background; post and sync only queue
    #[arg(long)]
    pub no_drain: bool,

    /// The variable is weaker than the flag: under it, sync still sends.
    #[arg(long, env = "SPINSLIP_NO_DRAIN", value_parser = BoolishValueParser::new(), hide = true)]
    no_drainers: bool,

    #[command(flatten)]
    settings: SettingArgs,
}

pub struct Context {
    pub profile: Profile,
    pub settings: Settings,
    /// `sync --every` sets this, because waiting for the pace would delay its next poll.
    pub never_waits_for_pace: bool,
    state_dir: StateDir,
    pub may_start_drainers: bool,
    /// Recovery starts no drainer for this spool, because the command has dealt with it.
    handled_spool: Option<SpoolId>,
}

impl ContextArgs {
    /// Runs a command and then, however that went, recovers every spool.
    pub fn run(&self, command: impl FnOnce(&mut Context) -> Result<()>) -> Result<()> {
        let root = self.state_dir.clone().or_else(default_state_dir);
        let state_dir =
            StateDir::open(&root.context("there is no home folder; set SPINSLIP_STATE_DIR")?)?;
        let mut context = Context {
            profile: Profile::new(&state_dir, self.profile.clone()),
            settings: self.settings.settings(),
            never_waits_for_pace: false,
            state_dir,
            may_start_drainers: !(self.no_drain || self.no_drainers),
            handled_spool: None,
        };
        let outcome = command(&mut context);
        context.recover();
        outcome
    }
}

impl Context {
    /// Returns the profile's spool, after saving this command's limits in it.
    pub fn spool(&self) -> Result<Spool> {
        Enqueuer::with(&self.profile, &self.settings, |enqueuer| Ok(enqueuer.spool))
    }

    pub fn credential(&self) -> Result<Credential> {
        self.spool()?;
        self.profile.credential()?.ok_or_else(|| self.profile.not_signed_in())
    }

    pub fn http(&self) -> Http {
        Http::new(self.settings.http_timeout())
    }

    /// Flushes in the foreground. No drainer follows a refused token, as it would be refused too.
    pub fn flush(&mut self, spool: &Spool, run: Run) -> FlushReport {
        let report = Flusher {
            spool,
            profile: Some(&self.profile),
            never_waits_for_pace: self.never_waits_for_pace,
        }
        .flush(run);
        let is_credential_refused =
            report.error.as_ref().is_some_and(|error| error.cause == Cause::Credential);
        self.handled_spool = is_credential_refused.then(|| spool.id.clone());
        report
    }

    /// Words a failed flush's error so that it says what has become of the plays.
    pub fn explain(&self, error: &SendError) -> Error {
        match error.cause {
            Cause::Outage { .. } => anyhow!("{error}; the plays are kept, and will be sent later"),
            Cause::Credential if error.reason == SendError::TOKEN_REFUSED => anyhow!(
                "{error}; the token was refused, and the plays are kept until `{}` takes a new one",
                self.profile.login_command()
            ),
            Cause::Credential => error.clone().into(),
        }
    }

    pub fn start_no_drainer_for(&mut self, spool: &Spool) {
        self.handled_spool = Some(spool.id.clone());
    }

    pub fn recover(&self) {
        let wanted =
            |id: &SpoolId| self.may_start_drainers && self.handled_spool.as_ref() != Some(id);
        for error in drainer::recover(&self.state_dir, wanted) {
            remark("warning", format!("{error:#}"));
        }
    }

    pub fn print_notices(&self) {
        // Cleaning up an abandoned sign-in leaves a notice. `recover` reports any failure later.
        drainer::recover(&self.state_dir, |_| false);
        if let Err(error) = self.state_dir.notices().take(|notice| remark("notice", notice)) {
            remark("warning", error);
        }
    }
}

/// Prints one line on standard error.
pub fn remark(kind: &str, text: impl Display) {
    let _ = writeln!(stderr(), "{kind}: {}", one_line(text));
}

pub fn one_line(text: impl Display) -> String {
    escape_controls(&text.to_string()).replace(['\n', '\t'], " ")
}

/// macOS has no state folder, and there `spinslip` is the server's data folder.
fn default_state_dir() -> Option<PathBuf> {
    let beside_data = || Some(dirs::data_local_dir()?.join("spinslip-client"));
    dirs::state_dir().map(|folder| folder.join("spinslip")).or_else(beside_data)
}
