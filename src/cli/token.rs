//! `spinslip token`

use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::value_parser;
use serde_json::json;
use uuid::Uuid;

use super::arguments::{listed_id, validated};
use super::output::{Output, table, time};
use crate::store::{Account, Grace, Label, NewToken, Scope, Store, TokenRequest};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Create an ingest token and print it, this once
    Create {
        /// What it is for, such as "phone"
        #[arg(long, value_parser = validated::<Label>)]
        label: Option<Label>,
        /// The one thing that it may do [default: send, read and delete]
        #[arg(long, ignore_case = true)]
        scope: Option<Scope>,
        /// Allow Last.fm's older, hashed sign-in, which mpdscribble, Quod Libet and pylast use
        #[arg(long)]
        legacy_auth: bool,
    },
    /// List the tokens that work now, without their secrets
    List,
    /// Replace a token with a new one, and print that
    Rotate {
        /// As `token list` shows it
        #[arg(value_parser = listed_id)]
        id: Uuid,
        /// For how long the old token still works
        #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = value_parser!(i64).try_map(Grace::try_from))]
        grace_seconds: Grace,
    },
    /// Revoke a token at once
    Revoke {
        /// As `token list` shows it
        #[arg(value_parser = listed_id)]
        id: Uuid,
    },
}

pub async fn perform(
    action: Action,
    store: &Store,
    account: Account,
    output: &Output,
) -> Result<()> {
    match action {
        Action::Create { label, scope, legacy_auth } => {
            let token =
                store.create_token(account.id, TokenRequest { label, scope, legacy_auth }).await?;
            print_new(&token, &account, output)
        }
        Action::List => {
            let list = store.tokens(account.id).await?;
            let rows = list.tokens.iter().map(|token| {
                [
                    token.id.to_string(),
                    token.label.as_str().to_owned(),
                    time(token.created_at),
                    time(token.last_used_at),
                    time(token.expires_at),
                    Scope::describe(token.scope).to_owned(),
                ]
            });
            output.print(
                &list,
                table(
                    ["ID", "LABEL", "CREATED", "LAST USED", "EXPIRES", "SCOPE"],
                    rows,
                    "No tokens.",
                ),
            )
        }
        Action::Rotate { id, grace_seconds } => {
            print_new(&store.rotate_token(account.id, id, grace_seconds).await?, &account, output)
        }
        Action::Revoke { id } => {
            store.revoke_token(account.id, id).await?;
            output.print(&json!({"revoked": id}), format!("Revoked {id}."))
        }
    }
}

fn print_new(token: &NewToken, account: &Account, output: &Output) -> Result<()> {
    output.note(format!(
        "Token {} for {}. Its secret is shown only this once:",
        token.id, account.name
    ));
    output.print(token, token.token.reveal())
}
