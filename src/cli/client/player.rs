//! `spinslip player`

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use uuid::Uuid;

use super::context::{Context, ContextArgs};
use super::track::TrackArgs;
use crate::cli::arguments::validated;
use crate::client::drainer::close_inherited_files;
use crate::client::player::{Event, Player};
use crate::client::{Http, ProfileName};
use crate::model::{Checked, Play};

/// A notice is of no use later than this, and the track's play waits behind it.
const NOTICE_TIMEOUT: Duration = Duration::from_secs(5);

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// It holds the id of the event that this process is to follow.
const FOLLOWING: &str = "SPINSLIP_FOLLOWING";

#[derive(clap::Args)]
pub struct Args {
    /// What the player is doing; playing a track with no artist or title counts as stopped
    status: Status,

    /// Which player this is, if you have several
    #[arg(long, default_value = "default", value_parser = validated::<ProfileName>)]
    name: ProfileName,

    /// The track is at its start, so one that has counted is being played again
    #[arg(long)]
    at_start: bool,

    /// A number that rises with each event, for a player that runs its hooks side by side
    #[arg(long, value_name = "NUMBER")]
    sequence: Option<u32>,

    #[command(flatten)]
    track: TrackArgs,

    #[arg(long, env = FOLLOWING, hide = true)]
    following: Option<Uuid>,

    #[command(flatten)]
    context: ContextArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Status {
    Playing,
    Paused,
    Stopped,
}

pub fn run(
    Args { status, name, at_start, sequence, track, following, context }: Args,
) -> Result<()> {
    if let Some(event) = following {
        close_inherited_files()?;
        return context.run(|context| follow(context, &name, event));
    }
    context.run(|context| {
        context.settings.resets_limits = true;
        context.print_notices();
        context.spool()?;
        let play =
            Checked::new(Play { id: Uuid::now_v7(), track: track.into(), seen_at: Utc::now() });
        let event = match (status, play) {
            (Status::Playing, Ok(play)) => {
                Event::Playing { play: play.into(), is_at_start: at_start }
            }
            (Status::Paused, _) => Event::Paused,
            _ => Event::Stopped,
        };
        match player(context, &name).record(event, sequence)? {
            Some(event) if context.may_start_drainers => start_follower(event),
            _ => Ok(()),
        }
    })
}

fn player<'a>(context: &'a Context, name: &'a ProfileName) -> Player<'a> {
    Player { profile: &context.profile, settings: &context.settings, name }
}

/// Runs this very command again in the background, so that the hook never waits for the network.
fn start_follower(event: Uuid) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).env(FOLLOWING, event.to_string()).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.spawn().map(drop)?)
}

/// If this dies, the player's next event queues the track.
fn follow(context: &Context, name: &ProfileName, event: Uuid) -> Result<()> {
    let player = player(context, name);
    // A notice is never queued, so one that fails is only lost.
    let _ = player.announce(event, &Http::new(NOTICE_TIMEOUT));
    while player.poll(event)? {
        sleep(POLL_INTERVAL);
    }
    Ok(())
}
