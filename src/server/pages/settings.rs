//! An account's settings.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::server::App;
use crate::store::{AccountChanges, TimeZone};

#[derive(Template)]
#[template(path = "pages/settings.html")]
struct SettingsPage {
    session: Session,
    saved: bool,
}

/// A checkbox that is not ticked is not sent.
#[derive(Deserialize)]
pub struct SettingsForm {
    public: Option<String>,
    public_history: Option<String>,
    group_editions: Option<String>,
    cover_lookup: Option<String>,
    time_zone: TimeZone,
}

pub async fn show(session: Session) -> PageResult {
    page(SettingsPage { session, saved: false })
}

pub async fn save(
    State(app): State<App>,
    CheckedForm(mut session, form): CheckedForm<SettingsForm>,
) -> PageResult {
    let changes = AccountChanges {
        public: Some(form.public.is_some()),
        public_history: Some(form.public_history.is_some()),
        time_zone: Some(form.time_zone),
        group_editions: Some(form.group_editions.is_some()),
        cover_lookup: Some(form.cover_lookup.is_some()),
    };
    session.account = app.store.change_account(&session.account.name, changes).await?;
    page(SettingsPage { session, saved: true })
}
