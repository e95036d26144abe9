//! An account's settings.

use askama::Template;
use serde::Deserialize;

use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, page};
use crate::store::{AccountChanges, TimeZone};

#[derive(Template)]
#[template(path = "pages/setup/settings.html")]
struct SettingsPage {
    viewer: Session,
}

/// A checkbox that is not ticked is not sent. Each `was_` field says what the page showed, so that
/// only what was changed on it is saved, and a stale tab undoes nothing.
#[derive(Deserialize)]
pub struct Form {
    public: Option<String>,
    was_public: Option<bool>,
    public_history: Option<String>,
    was_public_history: Option<bool>,
    public_charts: Option<String>,
    #[serde(default)]
    was_public_charts: bool,
    group_editions: Option<String>,
    #[serde(default)]
    was_group_editions: bool,
    cover_lookup: Option<String>,
    #[serde(default)]
    was_cover_lookup: bool,
    time_zone: Option<TimeZone>,
    was_time_zone: Option<TimeZone>,
    #[serde(default)]
    back: String,
}

pub async fn show(session: Session) -> PageResult {
    page(SettingsPage { viewer: session })
}

pub async fn save(app: App, session: Session, form: Form) -> PageResult<Outcome> {
    let changed = |tick: Option<String>, was| Some(tick.is_some()).filter(|is| Some(*is) != was);
    let changes = AccountChanges {
        public: changed(form.public, form.was_public),
        public_history: changed(form.public_history, form.was_public_history),
        public_charts: changed(form.public_charts, Some(form.was_public_charts)),
        group_editions: changed(form.group_editions, Some(form.was_group_editions)),
        cover_lookup: changed(form.cover_lookup, Some(form.was_cover_lookup)),
        time_zone: form.time_zone.filter(|zone| Some(*zone) != form.was_time_zone),
        alert_url: None,
    };
    app.store.change_account(&session.account.name, changes).await?;
    Ok(Notice::new("Saved.")
        .on(Link::parse(&form.back).unwrap_or_else(|| session.link("settings"))))
}
