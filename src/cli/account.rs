//! `spinslip account`

use anyhow::{Result, ensure};
use serde_json::json;

use super::arguments::validated;
use super::database::DatabaseArgs;
use super::output::{Output, table, time};
use crate::store::{Account, AccountChanges, AccountName, AlertUrl, Store, TimeZone};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create an account, public and in UTC unless told otherwise
    Create(Settings),
    /// List the accounts
    List,
    /// Change an account's settings
    Set(Settings),
    /// Delete an account with all its plays, stats, tokens and rejected batches
    Delete {
        #[arg(value_parser = validated::<AccountName>)]
        name: AccountName,
        /// Confirm that this cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Args)]
struct Settings {
    /// Up to 32 lower-case letters, digits and hyphens
    #[arg(value_parser = validated::<AccountName>)]
    name: AccountName,
    /// Show the card to anybody
    #[arg(long, conflicts_with = "private")]
    public: bool,
    /// Show the card to nobody
    #[arg(long)]
    private: bool,
    /// Let anybody read every play through the ListenBrainz and Last.fm APIs
    #[arg(long, conflicts_with = "private_history")]
    public_history: bool,
    /// Require the account's token for that
    #[arg(long)]
    private_history: bool,
    /// Show the charts, artists, albums and years in review to anybody
    #[arg(long, conflicts_with = "private_charts")]
    public_charts: bool,
    /// Show them only to whoever signs in (the default)
    #[arg(long)]
    private_charts: bool,
    /// Count remasters and deluxe, expanded and anniversary editions with the original (the default)
    #[arg(long, conflicts_with = "no_group_editions")]
    group_editions: bool,
    /// Count each edition by itself
    #[arg(long)]
    no_group_editions: bool,
    /// Find missing covers, by sending albums' names to MusicBrainz
    #[arg(long, conflicts_with = "no_cover_lookup")]
    cover_lookup: bool,
    /// Send nothing to MusicBrainz (the default)
    #[arg(long)]
    no_cover_lookup: bool,
    /// An IANA name such as Europe/Oslo
    #[arg(long, value_name = "ZONE", value_parser = validated::<TimeZone>)]
    time_zone: Option<TimeZone>,
    /// Post new problems to this URL, such as that of an ntfy topic
    #[arg(long, value_name = "URL", value_parser = validated::<AlertUrl>, conflicts_with = "no_alerts")]
    alert_url: Option<AlertUrl>,
    /// Post them nowhere (the default)
    #[arg(long)]
    no_alerts: bool,
}

impl Settings {
    fn changes(&self) -> AccountChanges {
        let chosen = |on: bool, off: bool| (on || off).then_some(on);
        AccountChanges {
            public: chosen(self.public, self.private),
            public_history: chosen(self.public_history, self.private_history),
            public_charts: chosen(self.public_charts, self.private_charts),
            time_zone: self.time_zone,
            group_editions: chosen(self.group_editions, self.no_group_editions),
            cover_lookup: chosen(self.cover_lookup, self.no_cover_lookup),
            alert_url: self.alert_url.clone().map(Some).or(self.no_alerts.then_some(None)),
        }
    }
}

/// The flag of the commands that work within one account.
#[derive(clap::Args)]
pub struct AccountArg {
    /// The account to work in
    #[arg(long, global = true, value_name = "NAME", default_value = "me", value_parser = validated::<AccountName>)]
    account: AccountName,
}

impl AccountArg {
    pub async fn find(&self, store: &Store) -> Result<Account> {
        Ok(store.account(&self.account).await?)
    }

    /// What a command that is suggested needs in order to work in this account.
    pub fn flag_for(Account { name, .. }: &Account) -> String {
        if *name == AccountName::me() { String::new() } else { format!(" --account {name}") }
    }
}

pub async fn run(Args { action, output, database }: Args) -> Result<()> {
    database.with_store(async |store| perform(action, store, &output).await).await
}

async fn perform(action: Action, store: &Store, output: &Output) -> Result<()> {
    match action {
        Action::Create(settings) => {
            let account = store.create_account(&settings.name, settings.changes()).await?;
            output.print(&account, accounts_table([&account]))
        }
        Action::List => {
            let list = store.accounts().await?;
            output.print(&list, accounts_table(&list.accounts))
        }
        Action::Set(settings) => {
            let changes = settings.changes();
            let has_change = changes != AccountChanges::default();
            ensure!(has_change, "say what to change, such as --private or --time-zone");
            let account = store.change_account(&settings.name, changes).await?;
            output.print(&account, accounts_table([&account]))
        }
        Action::Delete { name, yes } => {
            let account = store.account(&name).await?;
            ensure!(yes, "this deletes every play of {name} for good; add --yes to go ahead");
            store.delete_account(account.id).await?;
            output.print(&json!({"deleted": name}), format!("Deleted {name} with all its data."))
        }
    }
}

fn accounts_table<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> String {
    let openness = |is_public| if is_public { "public" } else { "private" }.to_owned();
    let rows = accounts.into_iter().map(|account| {
        [
            account.name.to_string(),
            openness(account.public),
            openness(account.public_history),
            openness(account.public_charts),
            if account.group_editions { "together" } else { "apart" }.to_owned(),
            if account.cover_lookup { "on" } else { "off" }.to_owned(),
            account.time_zone.0.to_string(),
            time(account.created_at),
        ]
    });
    table(
        ["NAME", "CARD", "HISTORY", "CHARTS", "EDITIONS", "COVER LOOK-UP", "TIME ZONE", "CREATED"],
        rows,
        "No accounts.",
    )
}
