//! `spinslip status`

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use humantime::format_duration;
use serde::Serialize;

use super::context::{Context, ContextArgs, one_line};
use crate::cli::output::Output;
use crate::client::{EntryState, SendError, Spool, log};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    context: ContextArgs,
}

#[derive(Default, Serialize)]
struct Status {
    waiting: usize,
    failed: usize,
    expired: usize,
    dropped: usize,
    oldest_age_seconds: Option<u64>,
    last_error: Option<String>,
    signed_in_as: Option<String>,
    spool: Option<String>,
    drainer_running: bool,
}

pub fn run(Args { output, context }: Args) -> Result<()> {
    context.run(|context| {
        context.print_notices();
        let status = Status::of(context)?;
        output.print(&status, status.text(context))
    })
}

impl Status {
    fn of(context: &Context) -> Result<Self> {
        let Some(spool) = Spool::of_profile(&context.profile)? else { return Ok(Self::default()) };
        // The error is ignored because `status` must also work on a full disk.
        let _ = context.spool();
        let queue = spool.names(EntryState::Queued)?;
        let oldest = queue.iter().filter_map(|name| name.queued_at).min();
        Ok(Self {
            waiting: queue.len(),
            failed: spool.count(EntryState::Failed)?,
            expired: spool.count(EntryState::Expired)?,
            dropped: spool.count(EntryState::Dropped)?,
            oldest_age_seconds: oldest.map(|at| (Utc::now() - at).num_seconds().max(0) as u64),
            last_error: log::last_error(&spool)?,
            signed_in_as: context.profile.credential()?.map(|account| account.to_string()),
            spool: Some(spool.folder.display().to_string()),
            // A lock file that cannot be made is not held.
            drainer_running: spool.has_drainer().unwrap_or(false),
        })
    }

    fn text(&self, context: &Context) -> String {
        let Self { waiting, failed, expired, dropped, .. } = self;
        let login = context.profile.login_command();
        let mut lines = vec![
            match (&self.signed_in_as, &self.spool) {
                (Some(account), _) => format!("Signed in as {account}."),
                (None, Some(_)) => "A sign-in is under way.".to_owned(),
                (None, None) => format!("Not signed in; run `{login}`."),
            },
            format!("{waiting} waiting, {failed} failed, {expired} expired, {dropped} dropped"),
        ];
        if let Some(age) = self.oldest_age_seconds.map(Duration::from_secs) {
            lines.push(format!("The oldest has waited {}.", format_duration(age)));
        }
        if self.signed_in_as.is_some() {
            let drainer = match (self.drainer_running, *waiting > 0 && context.may_start_drainers) {
                (true, _) => "A drainer is running, and sends what waits.",
                (false, true) => "No drainer is running; one is being started.",
                (false, false) => "No drainer is running.",
            };
            lines.push(drainer.to_owned());
        }
        if let Some(error) = &self.last_error {
            lines.push(format!("Last error: {}", one_line(error)));
            if error == SendError::TOKEN_REFUSED {
                lines.push(format!("The token was refused; `{login}` takes a new one."));
            }
            if *waiting > 0 {
                lines.push("The plays that wait are kept.".to_owned());
            }
        }
        if failed + expired + dropped > 0 {
            lines.push("`spinslip retry` queues again what is set aside.".to_owned());
        }
        lines.join("\n")
    }
}
