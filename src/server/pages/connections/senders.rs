//! A sender's page: its sync log, and when it counts as silent.

use askama::Template;
use axum::extract::State;
use chrono::TimeDelta;
use serde::Deserialize;

use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::store::{ActiveSender, SilentAfter, SyncList};
use crate::words::{Count, time_span};

const OFFERED_DAYS: [i32; 5] = [1, 3, 7, 14, 30];

#[derive(Template)]
#[template(path = "pages/connections/sender.html")]
struct SenderPage {
    viewer: Session,
    sender: ActiveSender,
    list: SyncList,
}

impl SenderPage {
    /// Each choice's value and words, and whether it is the present one, which a command may have set.
    fn choices(&self) -> Vec<(String, String, bool)> {
        let present = self.sender.silent_after_seconds.map(|limit| limit.0);
        let mut limits = Vec::from_iter(OFFERED_DAYS.map(|days| Some(days * 86_400)));
        limits.extend([None, Some(0), present]);
        limits.sort_by_key(|limit| (*limit == Some(0), *limit));
        limits.dedup();
        let choice = |limit: Option<i32>| {
            let words = match limit {
                None => "When it is unusually quiet".to_owned(),
                Some(0) => "Never".to_owned(),
                Some(seconds) => {
                    format!("After {} of silence", time_span(TimeDelta::seconds(seconds.into())))
                }
            };
            (limit.map(|seconds| seconds.to_string()).unwrap_or_default(), words, limit == present)
        };
        limits.into_iter().map(choice).collect()
    }
}

#[derive(Deserialize)]
pub struct Which {
    id: String,
}

#[derive(Deserialize)]
pub struct Form {
    id: String,
    silent_after_seconds: String,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Which { id }): Query<Which>,
) -> PageResult {
    app.ingest.save_sync_log().await?;
    let sender = app.store.active_sender(session.account.id, &id).await?;
    page(SenderPage {
        list: app.store.sync_log(session.account.id, &id).await?,
        sender,
        viewer: session,
    })
}

pub async fn save(app: App, session: Session, form: Form) -> PageResult<Outcome> {
    let seconds = Some(form.silent_after_seconds).filter(|text| !text.is_empty());
    let limit = seconds.map(|text| SilentAfter::try_from(text.parse::<i64>().unwrap_or(-1)));
    let limit = limit.transpose().map_err(bad_request)?;
    app.store.set_silent_after(session.account.id, &form.id, limit).await?;
    Ok(Notice::new("Saved.").on(session.link("sender").with("id", form.id)))
}
