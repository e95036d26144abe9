//! `spinslip connection`

use std::io::{IsTerminal, Read, Write, stderr, stdin};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use uuid::Uuid;

use super::arguments::listed_id;
use super::output::{Output, counted, escape_controls, table, time};
use crate::connections::{Author, ConnectionRequest, Connector, Credential, Draft, fields_of};
use crate::model::{Direction, Service};
use crate::store::{Account, Connection, Store};

const MAX_CREDENTIAL_BYTES: u64 = 64 * 1024;
const APPROVAL_POLL: Duration = Duration::from_secs(2);

#[derive(clap::Subcommand)]
pub enum Action {
    /// Connect to a service. On a terminal the credential is asked for
    Add {
        #[arg(ignore_case = true)]
        kind: Service,
        /// Needed for listenbrainz, which can do either
        #[arg(long, ignore_case = true)]
        direction: Option<Direction>,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the connections, with their state and what waits
    List,
    /// Give a connection a new credential or address; what waits is kept
    SignIn {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the plays that the service has refused, with its reasons
    SetAside(Which),
    /// Try again now, also with what was set aside
    Retry(Which),
    /// Stop trying to pass on what was set aside; the plays stay in the history
    Discard(Which),
    /// Remove a connection; every play stays
    Remove {
        #[command(flatten)]
        which: Which,
        /// Confirm that what waits will not be passed on
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Which {
    /// As `connection list` shows it
    #[arg(value_parser = listed_id)]
    id: Uuid,
}

#[derive(clap::Args)]
pub struct Settings {
    /// The service's address, such as https://maloja.example.com/apis/listenbrainz [default: the real one]
    #[arg(long)]
    url: Option<String>,
    /// How often plays are fetched [default: 60]
    #[arg(long, value_name = "SECONDS")]
    every_seconds: Option<i32>,
    /// Read the credential from standard input, as JSON such as {"token":"…"}
    #[arg(long)]
    credential_stdin: bool,
}

pub async fn perform(
    action: Action,
    (store, connector): (&Store, Connector),
    account: Account,
    output: &Output,
) -> Result<()> {
    let connect = async |id, kind, direction, settings: Settings| {
        let Settings { url, every_seconds, credential_stdin } = settings;
        let credential = if credential_stdin { read_credential()? } else { ask_for(kind, id)? };
        let request =
            ConnectionRequest { kind: Some(kind), direction, url, every_seconds, credential };
        let draft = connector.draft(&account, id, request, Author::Owner).await?;
        let connection = connector.connect(&account, approved(draft).await?).await?;
        output.print(&connection, connections_table([&connection]))
    };
    match action {
        Action::Add { kind, direction, settings } => connect(None, kind, direction, settings).await,
        Action::SignIn { which: Which { id }, settings } => {
            connect(Some(id), store.connection(account.id, id).await?.kind, None, settings).await
        }
        Action::List => {
            let list = connector.list(account.id).await?;
            output.print(&list, connections_table(&list.connections))
        }
        Action::SetAside(Which { id }) => {
            let list =
                store.set_aside(account.id, store.connection(account.id, id).await?.id).await?;
            let rows = list.set_aside.iter().map(|play| {
                [&time(play.seen_at), &play.artist, &play.title, &play.reason]
                    .map(|it| escape_controls(it))
            });
            output.print(
                &list,
                table(["PLAYED", "ARTIST", "TITLE", "REASON"], rows, "Nothing is set aside."),
            )
        }
        Action::Retry(Which { id }) => {
            let queued = store.retry_connection(account.id, id).await?;
            let plays = counted(queued as usize, "play");
            output.print(
                &json!({"queued": queued}),
                format!("The server will try again now, with {plays} set aside."),
            )
        }
        Action::Discard(Which { id }) => {
            let discarded = store
                .discard_set_aside(account.id, store.connection(account.id, id).await?.id)
                .await?;
            let plays = counted(discarded as usize, "play");
            output
                .print(&json!({"discarded": discarded}), format!("{plays} will not be passed on."))
        }
        Action::Remove { which: Which { id }, yes } => {
            let Connection { waiting, set_aside, .. } = store.connection(account.id, id).await?;
            let plays = counted((waiting + set_aside) as usize, "play");
            ensure!(
                yes || waiting + set_aside == 0,
                "{plays} would never be passed on; add --yes to go ahead"
            );
            store.remove_connection(account.id, id).await?;
            output.print(&json!({"removed": id}), format!("Removed {id}."))
        }
    }
}

/// No message quotes the input.
fn read_credential() -> Result<Credential> {
    let credential = serde_json::from_reader(stdin().lock().take(MAX_CREDENTIAL_BYTES)).ok();
    credential.context(r#"the credential must be a JSON object of texts, such as {"token":"…"}"#)
}

fn ask_for(kind: Service, changed: Option<Uuid>) -> Result<Credential> {
    let names: Vec<_> = fields_of(kind).iter().map(|field| field.name).collect();
    let names = names.join(", ");
    ensure!(
        kind != Service::AppleMusic,
        "Apple Music is connected on the Connections page, or with --credential-stdin and JSON of {names}"
    );
    ensure!(
        stdin().is_terminal(),
        "there is no terminal to ask for the credential; pipe it in as JSON of {names}, with --credential-stdin"
    );
    let (mut credential, hint) =
        (Credential::default(), changed.map_or("", |_| " (empty to keep it)"));
    for field in fields_of(kind).iter().filter(|field| field.name != "session_key") {
        write!(stderr(), "{}{hint}: ", field.label)?;
        let typed = match field.is_secret {
            true => rpassword::read_password()?,
            false => stdin().lines().next().context("nothing was typed")??,
        };
        credential.set(field.name, &typed);
    }
    Ok(credential)
}

/// Without a session key, Last.fm is connected by the listener's approval.
async fn approved(mut draft: Draft) -> Result<Draft> {
    if draft.needs_approval {
        let approval = draft.begin_approval().await?;
        writeln!(stderr(), "Open this within an hour, and allow access:\n{}", approval.url)?;
        // The service ends the wait, since its token expires.
        while !draft.finish_approval(&approval).await? {
            tokio::time::sleep(APPROVAL_POLL).await;
        }
    }
    Ok(draft)
}

fn connections_table<'a>(connections: impl IntoIterator<Item = &'a Connection>) -> String {
    let rows = connections.into_iter().map(|it| {
        [
            it.id.to_string(),
            it.name().to_owned(),
            it.direction.key().to_owned(),
            escape_controls(it.user_name.as_deref().unwrap_or_default()),
            it.state.describe().to_owned(),
            it.waiting.to_string(),
            it.set_aside.to_string(),
            escape_controls(it.last_error.as_deref().unwrap_or_default()),
        ]
    });
    let header =
        ["ID", "SERVICE", "DIRECTION", "USER", "STATE", "WAITING", "SET ASIDE", "LAST ERROR"];
    table(header, rows, "No connections.")
}
