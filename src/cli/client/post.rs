//! `spinslip post`

use std::ffi::OsString;
use std::io::{Write, stdout};

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use clap::builder::{OsStringValueParser, TypedValueParser};
use uuid::Uuid;

use super::context::{Context, ContextArgs};
use crate::client::log::Run;
use crate::client::{Entry, Shelf, Spool};
use crate::wire::{Checked, Play, Track};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: PlayArgs,

    /// Send it now, and fail unless the server takes it
    #[arg(long)]
    wait: bool,

    #[command(flatten)]
    context: ContextArgs,
}

#[derive(clap::Args)]
struct PlayArgs {
    /// Who played it
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    artist: String,
    /// The track's name
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    title: String,
    /// The release that it is on
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    album: Option<String>,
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

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        context.print_notices();
        let entry = Entry::Play(Checked::new(args.play.into())?);
        let (key, limits) = (entry.key(), &context.limits);
        let spool = context.profile.with_spool(limits, |spool| {
            spool.push(&[entry], limits)?;
            Ok(spool)
        })?;
        // Only now, as a printed key is the promise that the play is kept.
        writeln!(stdout(), "{key}")?;
        if args.wait { send(context, &spool, &key) } else { Ok(()) }
    })
}

/// Judges by where the entry is afterwards, since a drainer may have got to it first.
fn send(context: &mut Context, spool: &Spool, key: &str) -> Result<()> {
    let pass = context.pass(spool, Run::begin("post"));
    match (spool.find(key)?, pass.stop, pass.refusal) {
        (Some(Shelf::Queue), Some(stop), _) => Err(stop.into()),
        (Some(Shelf::Failed), _, Some(why)) => bail!("{why}; the play is set aside in failed/"),
        (Some(shelf), ..) => bail!("the play was not sent, and is in {}/", shelf.name()),
        (None, ..) => Ok(()),
    }
}

impl From<PlayArgs> for Play {
    fn from(args: PlayArgs) -> Self {
        let PlayArgs { artist, title, album, track_id, duration_ms, artwork_url, url, at } = args;
        let duration_ms = duration_ms.filter(|it| it.is_finite());
        let duration_ms = duration_ms.and_then(|it| i32::try_from(it.round() as i64).ok());
        Self {
            id: Uuid::now_v7(),
            track: Track {
                title,
                artist,
                album,
                track_id,
                duration_ms,
                artwork_url,
                url,
                isrc: None,
            },
            seen_at: at.unwrap_or_else(Utc::now),
        }
    }
}

/// A tag in an old encoding costs a letter, not the play.
fn tag() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|text: OsString| text.to_string_lossy().into_owned())
}

/// A hook passes an empty value for a stream, which has no length.
fn milliseconds(text: &str) -> Result<f64, &'static str> {
    if text.is_empty() { Ok(f64::INFINITY) } else { text.parse().map_err(|_| "must be a number") }
}

fn time(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
    time.map_err(|_| "must be an RFC 3339 time such as 2026-07-27T18:04:05Z")
}
