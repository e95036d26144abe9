//! `spinslip post`

use std::ffi::OsString;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use chrono::{DateTime, Utc};
use clap::builder::{OsStringValueParser, TypedValueParser};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::context::{Context, ContextArgs};
use super::input;
use crate::cli::arguments::validated;
use crate::client::atproto::{Content, Nsid};
use crate::client::log::Run;
use crate::client::{Enqueuer, EntryState, Spool, Validated};
use crate::model::{Details, Play, Track};
use crate::services::track_number;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: PlayArgs,

    /// Send it now, and fail unless it is taken
    #[arg(long)]
    wait: bool,

    #[command(flatten)]
    pds: PdsArgs,

    #[command(flatten)]
    context: ContextArgs,
}

#[derive(clap::Args)]
struct PlayArgs {
    /// Who played it
    #[arg(long, required_unless_present = "record", allow_hyphen_values = true, value_parser = tag())]
    artist: Option<String>,
    /// The track's name
    #[arg(long, required_unless_present = "record", allow_hyphen_values = true, value_parser = tag())]
    title: Option<String>,
    /// The release that it is on
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    album: Option<String>,
    /// The artist of the whole release, such as Various Artists
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    album_artist: Option<String>,
    /// Its place on the release, such as 3 or 3/12; ignored if it is no number
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = tag())]
    track_number: Option<String>,
    /// The player's own id for the track
    #[arg(long, value_name = "ID", allow_hyphen_values = true, value_parser = tag())]
    track_id: Option<String>,
    /// The track's length; ignored if empty or out of range
    #[arg(long, value_name = "MS", allow_hyphen_values = true, value_parser = milliseconds)]
    duration_ms: Option<f64>,
    /// The cover's address
    #[arg(long, value_name = "URL", value_parser = tag())]
    artwork_url: Option<String>,
    /// The track's page
    #[arg(long, value_parser = tag())]
    url: Option<String>,
    /// When it was played, such as 2026-07-27T18:04:05Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    at: Option<DateTime<Utc>>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "PDS")]
struct PdsArgs {
    /// Post this JSON record in place of a play; - for standard input
    #[arg(long, value_name = "FILE", requires = "collection", conflicts_with = "PlayArgs")]
    record: Option<PathBuf>,
    /// The collection that the record goes to
    #[arg(long, value_name = "NSID", requires = "record", conflicts_with = "PlayArgs", value_parser = validated::<Nsid>)]
    collection: Option<Nsid>,
    /// The end of a usage window, which becomes the record's usage unless it has one
    #[arg(long, value_name = "TIME", value_parser = time)]
    usage_until: Option<DateTime<Utc>>,
    /// The record's usage, a JSON object
    #[arg(long, value_name = "JSON", value_parser = object)]
    usage: Option<Value>,
}

pub fn run(Args { play, wait, pds, context }: Args) -> Result<()> {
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
                let validated = match record.map_or_else(|| enqueuer.validate(play.into()), Ok)? {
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

impl From<PlayArgs> for Play {
    fn from(args: PlayArgs) -> Self {
        let PlayArgs { artist, title, album, track_id, duration_ms, artwork_url, url, at, .. } =
            args;
        let details = Details {
            album_artist: args.album_artist,
            track_number: args.track_number.as_deref().and_then(track_number),
            ..Details::default()
        };
        let duration_ms = duration_ms.filter(|it| it.is_finite());
        let duration_ms = duration_ms.and_then(|it| i32::try_from(it.round() as i64).ok());
        Self {
            id: Uuid::now_v7(),
            track: Track {
                title: title.unwrap_or_default(),
                artist: artist.unwrap_or_default(),
                album,
                track_id,
                duration_ms,
                artwork_url,
                url,
                isrc: None,
                details,
            },
            seen_at: at.unwrap_or_else(Utc::now),
        }
    }
}

/// A tag that is not UTF-8 is decoded lossily, so that the play is still queued.
fn tag() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|text: OsString| text.to_string_lossy().into_owned())
}

/// A hook passes an empty value for a stream, which has no length.
fn milliseconds(text: &str) -> Result<f64, &'static str> {
    if text.is_empty() { Ok(f64::INFINITY) } else { text.parse().map_err(|_| "must be a number") }
}

fn object(text: &str) -> Result<Value, &'static str> {
    serde_json::from_str::<Map<_, _>>(text).map(Value::Object).map_err(|_| "must be a JSON object")
}

fn time(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
    time.map_err(|_| "must be an RFC 3339 time such as 2026-07-27T18:04:05Z")
}
