//! An account's settings.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;

use super::reply::{PageResult, page};
use super::visit::{Posted, Visit};
use crate::server::App;
use crate::store::{AccountChanges, TimeZone};

#[derive(Template)]
#[template(path = "pages/settings.html")]
struct SettingsPage {
    visit: Visit,
    saved: bool,
}

/// A checkbox that is not ticked is not sent.
#[derive(Deserialize)]
pub struct SettingsForm {
    public: Option<String>,
    public_history: Option<String>,
    time_zone: TimeZone,
}

pub async fn show(visit: Visit) -> PageResult {
    page(SettingsPage { visit, saved: false })
}

pub async fn save(
    State(app): State<App>,
    Posted(mut visit, form): Posted<SettingsForm>,
) -> PageResult {
    let changes = AccountChanges {
        public: Some(form.public.is_some()),
        public_history: Some(form.public_history.is_some()),
        time_zone: Some(form.time_zone),
    };
    visit.account = app.store.change_account(&visit.account.name, changes).await?;
    page(SettingsPage { visit, saved: true })
}
