//! The owner's page for making accounts, and for inviting people to them.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use super::SIGN_IN_PATH;
use super::session::OwnerSession;
use crate::server::App;
use crate::server::pages::forms::{Notice, Outcome, Secret};
use crate::server::pages::reply::{PageError, PageResult, bad_request, page};
use crate::store::{Account, AccountChanges, AccountName, INVITATION_LIFETIME, Membership};
use crate::words::sentence;

#[derive(Template)]
#[template(path = "pages/setup/members.html")]
struct MembersPage {
    viewer: OwnerSession,
    memberships: Vec<Membership>,
    /// A name that was typed, and why it was refused.
    name: String,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct Form {
    action: Action,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    CreateAndInvite,
    Invite,
    Remove,
}

pub async fn show(State(app): State<App>, owner: OwnerSession) -> PageResult {
    page(MembersPage {
        viewer: owner,
        memberships: app.store.memberships().await?,
        name: String::new(),
        problem: None,
    })
}

pub async fn act(
    app: App,
    owner: OwnerSession,
    Form { action, name }: Form,
) -> PageResult<Outcome> {
    match perform(&app, &owner, action, &name).await {
        Err(PageError::Failed(error)) if error.status().is_client_error() => {
            let (memberships, problem) =
                (app.store.memberships().await?, Some(sentence(error.message())));
            Err(PageError::Refused(
                error,
                MembersPage { viewer: owner, memberships, name, problem }.to_string(),
            ))
        }
        done => Ok(done?.on(owner.link("members"))),
    }
}

async fn perform(
    app: &App,
    owner: &OwnerSession,
    action: Action,
    name: &str,
) -> PageResult<Notice> {
    let name = AccountName::try_from(name.trim().to_lowercase()).map_err(bad_request)?;
    // Whether to show anything to the world is for the member to decide.
    let settings = AccountChanges {
        public: Some(false),
        time_zone: Some(owner.account.time_zone),
        ..AccountChanges::default()
    };
    Ok(match action {
        Action::Create => {
            app.store.create_account(&name, settings).await?;
            Notice::new(format!("Made the account “{name}”. It is private so far."))
        }
        Action::CreateAndInvite => {
            invite(app, owner, app.store.create_account(&name, settings).await?).await?
        }
        Action::Invite => invite(app, owner, app.store.account(&name).await?).await?,
        Action::Remove => {
            app.store.remove_member(app.store.account(&name).await?.id).await?;
            Notice::new(format!(
                "Nobody can sign in as “{name}” now. Its listens and tokens are as they were."
            ))
        }
    })
}

async fn invite(
    app: &App,
    owner: &OwnerSession,
    Account { id, name, .. }: Account,
) -> PageResult<Notice> {
    let invitation = app.store.invite(id).await?;
    let invitation =
        invitation.ok_or_else(|| bad_request("you sign in under that name yourself"))?;
    let text = format!("{}{SIGN_IN_PATH}?invitation={invitation}", owner.base_url);
    Ok(Notice {
        secret: Some(Secret { label: "Invitation".to_owned(), text }),
        ..Notice::new(format!(
            "Send this link to whoever is to sign in as “{name}”. It lets them choose a password, once, within {} days.",
            INVITATION_LIFETIME.num_days()
        ))
    })
}
