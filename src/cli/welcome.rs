//! What the server prints when it starts, and on its first start how to send it a play.

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use chrono::Utc;
use serde_json::json;
use uuid::Uuid;

use super::admin_link::sign_in_link;
use super::database::DatabaseArgs;
use super::output::time;
use crate::backup::BackupFolder;
use crate::store::{AccountName, FIRST_START_LABEL, Label, Store, StoreError, TokenRequest};

pub async fn welcome(
    store: &Store,
    database: &DatabaseArgs,
    backups: Option<&BackupFolder>,
    base_url: &str,
) -> Result<()> {
    let mut text = format!(
        "spinslip is running.\n  Card:    {base_url}/now\n  Ingest:  {base_url}/v1/ingest\n  Data:    {}\n",
        database.describe()?
    );
    text += &format!("  Backups: {}\n", backups.map_or("off".to_owned(), ToString::to_string));
    // A read-only database takes neither of these, and can still serve the card.
    let _ = store.set_base_url(base_url).await;
    if stdout().is_terminal()
        && let Ok(link) = sign_in_link(store, base_url).await
    {
        text += &format!("  Sign in: {link}\n");
    }
    if store.claim_first_start().await? {
        text += &first_steps(store, database, base_url).await?;
    }
    if let Some(folder) = backups.filter(|folder| folder.list().is_ok_and(|it| !it.is_empty()))
        && store.holds_data().await.is_ok_and(|holds_data| !holds_data)
    {
        let folder = shell_words::quote(&folder.to_string()).into_owned();
        let restore = database.command_line(&format!("restore {folder}"));
        text += &format!(
            "The database is empty, but there are backups. To bring back the newest:\n\n  {restore}\n\n"
        );
    }
    // A failed write is ignored, since a closed stdout must not stop the server.
    let _ = stdout().write_all(text.as_bytes());
    Ok(())
}

async fn first_steps(store: &Store, database: &DatabaseArgs, base_url: &str) -> Result<String> {
    let me = match store.account(&AccountName::me()).await {
        Err(StoreError::NotFound(_)) => return Ok(String::new()),
        found => found?,
    };
    // Anything but a terminal is probably a log, which must hold no secret.
    if !stdout().is_terminal() {
        let [token, link] =
            ["token create", "admin-link"].map(|command| database.command_line(command));
        return Ok(format!(
            "\nCreated the account \"me\". Make a token to send it plays:\n\n  {token}\n\n\
             To sign in to your pages:\n\n  {link}\n\n"
        ));
    }

    let label = Label::try_from(FIRST_START_LABEL.to_owned()).ok();
    let token =
        store.create_token(me.id, TokenRequest { label, ..TokenRequest::default() }).await?.token;
    let token = token.reveal();
    let url = shell_words::quote(&format!("{base_url}/v1/ingest")).into_owned();
    let body = json!({"plays": [{
        "id": Uuid::new_v4(), "title": "Sound Check", "artist": "spinslip", "seen_at": time(Utc::now()),
    }]});
    Ok(format!(
        "\nCreated the account \"me\". Its ingest token is shown only this once:\n\n  {token}\n\n\
         Send it a play from another terminal:\n\n  \
         curl {url} -H 'X-Ingest-Token: {token}' -d '{body}'\n\n"
    ))
}
