//! `spinslip sync`

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use clap::ArgGroup;

use super::apple::AppleArgs;
use super::context::{Context, ContextArgs, remark};
use super::{flush, input};
use crate::client::log::Run;
use crate::client::sync_list;
use crate::services::apple_music::{ListItem, parse_list};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct Args {
    /// Read the list from a saved Apple Music reply; - for standard input
    #[arg(long, value_name = "FILE", group = "source")]
    feed: Option<PathBuf>,

    /// Ask Apple Music for the list
    #[arg(long, group = "source")]
    apple_music: bool,

    /// What started this run, for `log --by-trigger` [default: manual, or timer with --every]
    #[arg(long, value_name = "NAME", value_parser = trigger)]
    trigger: Option<String>,

    /// Keep running, and sync this often, such as 2m
    #[arg(long, value_name = "DURATION", value_parser = interval)]
    every: Option<Duration>,

    #[command(flatten)]
    apple: AppleArgs,

    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        context.settings.resets_limits = true;
        let Some(interval) = args.every else { return args.sync(context, "manual") };
        // A missing sign-in or key ends the command now, since no later poll could succeed.
        context.spool()?;
        if args.apple_music {
            args.apple.load()?;
        }
        // A backlog at five a minute would delay the polls until plays left the list unseen.
        context.never_waits_for_pace = true;
        loop {
            let started = Instant::now();
            if let Err(error) = args.sync(context, "timer") {
                remark("error", format!("{error:#}"));
            }
            context.recover();
            sleep(interval.saturating_sub(started.elapsed()));
        }
    })
}

impl Args {
    fn sync(&self, context: &mut Context, default_trigger: &str) -> Result<()> {
        let spool = context.spool()?;
        let run = Run::begin(self.trigger.as_deref().unwrap_or(default_trigger));
        let found = match sync_list(&context.profile, &context.settings, || self.read_list(context))
        {
            Ok(found) => found,
            Err(error) => {
                run.with_error(&error).record(&spool);
                return Err(error);
            }
        };
        let run = run.with_found(&found);
        let report = if self.context.no_drain {
            run.record(&spool);
            None
        } else {
            Some(context.flush(&spool, run))
        };

        found.skipped.iter().for_each(|item| remark("skipped", item));
        let is_idle = found.plays == 0
            && report
                .as_ref()
                .is_none_or(|report| report.error.is_none() && report.sent + report.refused == 0);
        if found.is_first_run {
            writeln!(stdout(), "First sync: the list is remembered, and plays count from now.")?;
        } else if is_idle && self.every.is_some() {
            return Ok(());
        }
        writeln!(stdout(), "{} found", found.plays)?;
        let Some(report) = report else { return Ok(()) };
        flush::print_counts(&report)?;
        report.error.map_or(Ok(()), |error| Err(context.explain(&error)))
    }

    /// Secrets are read afresh each time, so that a renewed one needs no restart.
    fn read_list(&self, context: &Context) -> Result<Vec<ListItem>> {
        match &self.feed {
            Some(file) => parse_list(&input::read(file)?).with_context(|| format!("{file:?}")),
            None => Ok(self.apple.load()?.recently_played(&context.http())?),
        }
    }
}

fn trigger(name: &str) -> Result<String, &'static str> {
    let is_valid = (1..=64).contains(&name.chars().count());
    is_valid.then(|| name.to_owned()).ok_or("must be 1 to 64 characters")
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_secs(86_400);
    let interval = humantime::parse_duration(text).ok().filter(|it| allowed.contains(it));
    interval.ok_or("must be a duration from 1s to 24h, such as 90s or 2m")
}
