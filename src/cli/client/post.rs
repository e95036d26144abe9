//! `spinslip post`

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use chrono::{DateTime, Utc};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::context::{Context, ContextArgs};
use super::input;
use super::track::TrackArgs;
use crate::cli::arguments::validated;
use crate::client::atproto::{Content, Nsid};
use crate::client::log::Run;
use crate::client::{Enqueuer, EntryState, Spool, Validated};
use crate::model::Play;

#[derive(clap::Args)]
#[command(
    mut_arg("artist", |arg| arg.required_unless_present("record")),
    mut_arg("title", |arg| arg.required_unless_present("record"))
)]
pub struct Args {
    #[command(flatten)]
    track: TrackArgs,

    /// When it was played, such as 2026-07-27T18:04:05Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    at: Option<DateTime<Utc>>,

    /// Send it now, and fail unless it is taken
    #[arg(long)]
    wait: bool,

    #[command(flatten)]
    pds: PdsArgs,

    #[command(flatten)]
    context: ContextArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "PDS")]
struct PdsArgs {
    /// Post this JSON record in place of a play; - for standard input
    #[arg(long, value_name = "FILE", requires = "collection", conflicts_with_all = ["TrackArgs", "at"])]
    record: Option<PathBuf>,
    /// The collection that the record goes to
    #[arg(long, value_name = "NSID", requires = "record", conflicts_with_all = ["TrackArgs", "at"], value_parser = validated::<Nsid>)]
    collection: Option<Nsid>,
    /// The end of a usage window, which becomes the record's usage unless it has one
    #[arg(long, value_name = "TIME", value_parser = time)]
    usage_until: Option<DateTime<Utc>>,
    /// The record's usage, a JSON object
    #[arg(long, value_name = "JSON", value_parser = object)]
    usage: Option<Value>,
}

pub fn run(Args { track, at, wait, pds, context }: Args) -> Result<()> {
    let play =
        Play { id: Uuid::now_v7(), track: track.into(), seen_at: at.unwrap_or_else(Utc::now) };
    context.run(|context| {
        context.settings.resets_limits = true;
        context.print_notices();
        // Standard input may be slow, so it is read before the lock that would hold up `login`.
        let record = pds.read_record()?;
        let (spool, (key, name)) =
            Enqueuer::with(&context.profile, &context.settings, |enqueuer| {
                ensure!(
                    enqueuer.is_to_pds()
                        || (record.is_none() && pds.usage.is_none() && pds.usage_until.is_none()),
                    "--record, --usage and --usage-until need a profile that is signed in to a PDS"
                );
                let validated = match record.map_or_else(|| enqueuer.validate(play), Ok)? {
                    Validated::Record(it) => {
                        Validated::Record(it.with_usage(pds.usage_until, pds.usage)?)
                    }
                    play => play,
                };
                let posted = enqueuer.post(validated)?;
                Ok((enqueuer.spool, posted))
            })?;
        // The key is printed last, because it promises that the play is on disk.
        writeln!(stdout(), "{name}")?;
        if wait { send(context, &spool, &key) } else { Ok(()) }
    })
}

impl PdsArgs {
    fn read_record(&self) -> Result<Option<Validated>> {
        let Some((file, collection)) = self.record.as_ref().zip(self.collection.clone()) else {
            return Ok(None);
        };
        let value = serde_json::from_str(&input::read(file)?);
        let value = value.with_context(|| format!("{file:?} is not valid JSON"))?;
        Ok(Some(Validated::Record(Content::new(collection, value)?)))
    }
}

/// Judges by where the entry is afterwards, since a drainer may have got to it first.
fn send(context: &mut Context, spool: &Spool, key: &str) -> Result<()> {
    let report = context.flush(spool, Run::begin("post"));
    match (spool.find(key)?, report.error, report.refusal) {
        (Some(EntryState::Queued), Some(error), _) => Err(context.explain(&error)),
        (Some(EntryState::Failed), _, Some(why)) => bail!("{why}; it is set aside in failed/"),
        (Some(state), ..) => bail!("it was not sent, and is in {}/", state.name()),
        (None, ..) => Ok(()),
    }
}

fn object(text: &str) -> Result<Value, &'static str> {
    serde_json::from_str::<Map<_, _>>(text).map(Value::Object).map_err(|_| "must be a JSON object")
}

fn time(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
    time.map_err(|_| "must be an RFC 3339 time such as 2026-07-27T18:04:05Z")
}
