//! `spinslip sender`

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::json;

use super::output::{Output, escape_controls, table, time};
use crate::store::{Account, SilentAfter, Store};
use crate::words::time_span;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the senders that plays are expected from, each with its last play
    List,
    /// List what a sender has delivered lately, newest first
    Log {
        /// As `sender list` shows it
        id: String,
    },
    /// Say after how long without a new play a sender counts as silent
    Set {
        /// As `sender list` shows it
        id: String,
        /// Such as 12h or 3days; `usual` goes by its habits, and `never` turns the alert off
        #[arg(long, value_name = "TIME", value_parser = parse_silence)]
        silent_after: Silence,
    },
}

#[derive(Clone, Copy)]
pub struct Silence(Option<SilentAfter>);

fn parse_silence(text: &str) -> Result<Silence, &'static str> {
    let seconds = match &*text.to_lowercase() {
        "usual" => return Ok(Silence(None)),
        "never" => 0,
        time => humantime::parse_duration(time)
            .map_err(|_| "expected a time such as 3days, usual or never")?
            .as_secs(),
    };
    SilentAfter::try_from(i64::try_from(seconds).unwrap_or(-1)).map(|limit| Silence(Some(limit)))
}

fn describe(limit: Option<SilentAfter>) -> String {
    match limit {
        None => "usual".to_owned(),
        Some(SilentAfter(0)) => "never".to_owned(),
        Some(SilentAfter(seconds)) => time_span(TimeDelta::seconds(seconds.into())),
    }
}

pub async fn perform(
    action: Action,
    store: &Store,
    account: Account,
    output: &Output,
) -> Result<()> {
    match action {
        Action::List => {
            let list = store.senders_with_last_plays(account.id).await?;
            let rows = list.senders.iter().map(|sender| {
                let play = sender.last_play.as_ref();
                [
                    sender.id.clone(),
                    sender.label.clone(),
                    describe(sender.silent_after_seconds),
                    time(play.map(|play| play.seen_at)),
                    play.map(|it| escape_controls(&format!("{} - {}", it.artist, it.title)))
                        .unwrap_or_default(),
                ]
            });
            output.print(
                &list,
                table(["ID", "LABEL", "SILENT AFTER", "LAST PLAY", "OF"], rows, "No senders."),
            )
        }
        Action::Log { id } => {
            let list =
                store.sync_log(account.id, &store.active_sender(account.id, &id).await?.id).await?;
            let rows = list.log.iter().map(|it| {
                let [requests, new, duplicates, rejected] =
                    [it.requests, it.inserted, it.duplicates, it.rejected]
                        .map(|count| count.to_string());
                [time(it.at), requests, new, duplicates, rejected]
            });
            let header = ["TIME", "REQUESTS", "NEW", "DUPLICATES", "REJECTED"];
            output.print(&list, table(header, rows, "It has sent nothing lately."))
        }
        Action::Set { id, silent_after: Silence(limit) } => {
            store.set_silent_after(account.id, &id, limit).await?;
            output.print(
                &json!({"silent_after_seconds": limit}),
                format!("Silent after: {}.", describe(limit)),
            )
        }
    }
}
