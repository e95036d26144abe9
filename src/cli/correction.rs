//! `spinslip correction`

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde_json::json;
use uuid::Uuid;

use super::account::AccountArg;
use super::arguments::listed_id;
use super::output::{Output, counted, escape_controls, table};
use crate::json::known_fields;
use crate::model::{Conditions, Correction, Edits, start_of_day};
use crate::store::{Account, Store};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Rename or hide the plays that match, past and future. The plays themselves stay as they came
    #[command(after_help = EXAMPLES)]
    Add {
        /// Say how many listens it would affect, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        conditions: Box<ConditionArgs>,
        #[command(flatten)]
        edits: Box<EditArgs>,
    },
    /// List the corrections, in the order in which they apply
    List,
    /// Undo a correction, as if it had never been made
    Undo {
        /// As `correction list` shows it
        #[arg(value_parser = listed_id)]
        id: Uuid,
    },
}

const EXAMPLES: &str = r#"Examples:
  spinslip correction add --artist "The Harbor Lights" --set-artist "The Harbour Lights"
  spinslip correction add --artist "Ana & Bo" --set-artists Ana --set-artists Bo
  spinslip correction add --album "Harbour Songs" --set-album-artist "Various Artists"
  spinslip correction add --sender kitchen --from 2025-12-24 --to 2025-12-27 --hide"#;

#[derive(clap::Args)]
#[group(required = true)]
#[command(next_help_heading = "Which plays (all that are given must hold)")]
pub struct ConditionArgs {
    /// The artist's whole text, or one artist credited
    #[arg(long, value_name = "NAME")]
    artist: Option<String>,
    /// The album's whole name
    #[arg(long, value_name = "NAME")]
    album: Option<String>,
    /// The whole title
    #[arg(long, value_name = "NAME")]
    title: Option<String>,
    /// A token's label, or an import's source such as spotify_extended
    #[arg(long, value_name = "LABEL")]
    sender: Option<String>,
    /// From this day in the account's time zone, or a time such as 2025-11-03T18:00:00Z
    #[arg(long, value_name = "WHEN", value_parser = Moment::parse)]
    from: Option<Moment>,
    /// Up to this day or time, which is not included
    #[arg(long, value_name = "WHEN", value_parser = Moment::parse)]
    to: Option<Moment>,
    /// A listen's id, which stands for all its plays. Give the flag once for each
    #[arg(long = "id", value_name = "ID")]
    ids: Option<Vec<Uuid>>,
}

#[derive(clap::Args)]
#[group(required = true)]
#[command(next_help_heading = "What to do")]
pub struct EditArgs {
    /// Rename the artist or, of several, the one that --artist names
    #[arg(long, value_name = "NAME")]
    set_artist: Option<String>,
    /// Credit these artists instead of all, or of the one that --artist names. Give the flag once for each
    #[arg(long, value_name = "NAME")]
    set_artists: Option<Vec<String>>,
    /// Rename the album
    #[arg(long, value_name = "NAME")]
    set_album: Option<String>,
    /// Say whose album it is
    #[arg(long, value_name = "NAME")]
    set_album_artist: Option<String>,
    /// Rename the track
    #[arg(long, value_name = "NAME")]
    set_title: Option<String>,
    /// Show and count them nowhere
    #[arg(long)]
    hide: bool,
}

#[derive(Clone, Copy)]
enum Moment {
    Day(NaiveDate),
    Time(DateTime<Utc>),
}

impl Moment {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let moment = text.parse().map(Self::Day).or_else(|_| text.parse().map(Self::Time));
        moment.map_err(
            |_| "expected a day such as 2025-11-03, or a time such as 2025-11-03T18:00:00Z",
        )
    }

    fn start(self, time_zone: Tz) -> DateTime<Utc> {
        match self {
            Self::Day(day) => start_of_day(day, time_zone),
            Self::Time(time) => time,
        }
    }
}

pub async fn perform(
    action: Action,
    store: &Store,
    account: Account,
    output: &Output,
) -> Result<()> {
    match action {
        Action::Add { conditions, edits, dry_run } => {
            let mut correction = to_correction(*conditions, *edits, account.time_zone.0);
            if let Some(ids) = &mut correction.r#match.ids {
                *ids = store.plays_of_listens(account.id, ids).await?;
            }
            add(store, &account, correction, dry_run, output).await
        }
        Action::List => {
            let list = store.corrections(account.id).await?;
            let rows = list.corrections.iter().map(|it| {
                [it.id.to_string(), describe(&it.correction.r#match), describe(&it.correction.set)]
            });
            output.print(&list, table(["ID", "MATCH", "SET"], rows, "No corrections."))
        }
        Action::Undo { id } => {
            store.undo_correction(account.id, id).await?;
            output.print(&json!({"undone": id}), format!("Undid {id}."))
        }
    }
}

pub(super) async fn add(
    store: &Store,
    account: &Account,
    correction: Correction,
    is_dry_run: bool,
    output: &Output,
) -> Result<()> {
    let verb = match (correction.set.hidden, &correction.r#match.sender) {
        (true, Some(_)) => "hide that sender's report of",
        (true, None) => "hide",
        (false, _) => "correct",
    };
    let made = store.add_correction(account.id, &correction.check()?, is_dry_run).await?;
    let (listens, flag) = (counted(made.listens, "listen"), AccountArg::flag_for(account));
    let text = match made.id {
        None => format!("This would {verb} {listens}. Nothing was changed."),
        Some(id) if made.listens == 0 => format!(
            "No listen matches so far. A name must be given whole. It will apply to later ones.\n\
             `spinslip correction undo {id}{flag}` undoes it."
        ),
        Some(id) => format!(
            "This will {verb} {listens}, and any later ones that match.\n\
             `spinslip correction undo {id}{flag}` undoes it."
        ),
    };
    output.print(&made, text)
}

/// Each field with its value, such as `artist "Ana", title "Tide"`.
pub(super) fn describe(fields: &impl serde::Serialize) -> String {
    let fields = known_fields(fields).into_iter().map(|(name, value)| match value.as_array() {
        Some(ids) if name == "ids" && ids.len() > 1 => counted(ids.len(), "play"),
        _ if value == true => name,
        _ => format!("{name} {value}"),
    });
    escape_controls(&fields.collect::<Vec<_>>().join(", "))
}

fn to_correction(conditions: ConditionArgs, edits: EditArgs, time_zone: Tz) -> Correction {
    let ConditionArgs { artist, album, title, sender, from, to, ids } = conditions;
    let [from, to] = [from, to].map(|moment| moment.map(|moment| moment.start(time_zone)));
    Correction {
        r#match: Conditions { artist, album, title, sender, from, to, ids },
        set: Edits {
            artist: edits.set_artist,
            artists: edits.set_artists,
            album: edits.set_album,
            album_artist: edits.set_album_artist,
            title: edits.set_title,
            hidden: edits.hide,
        },
    }
}
