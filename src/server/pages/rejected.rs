//! Rejected batches: what was wrong with each, and rescuing the rest.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::store::{RejectedBatch, RejectedSummary};
use crate::wire::{Batch, ItemReport, ReplayReceipt};

/// Of the bad items, and again of the good ones.
const MAX_ITEMS_SHOWN: usize = 200;
const MAX_EXCERPT_CHARS: usize = 2000;

#[derive(Template)]
#[template(path = "pages/rejected_list.html")]
struct ListPage {
    session: Session,
    batches: Vec<RejectedSummary>,
}

#[derive(Template)]
#[template(path = "pages/rejected_batch.html")]
struct BatchPage<'a> {
    session: Session,
    batch: &'a RejectedSummary,
    body: &'a str,
    contents: Contents<'a>,
    receipt: Option<ReplayReceipt>,
}

#[derive(Default)]
struct Contents<'a> {
    bad: ItemGroup<'a>,
    good: ItemGroup<'a>,
}

impl Contents<'_> {
    fn groups(&self) -> [(&'static str, &ItemGroup<'_>); 2] {
        [("Bad", &self.bad), ("Good", &self.good)]
    }
}

#[derive(Default)]
struct ItemGroup<'a> {
    count: usize,
    shown: Vec<ItemReport<'a>>,
}

#[derive(Deserialize)]
pub struct Which {
    id: Option<Uuid>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Rescue { id: Uuid },
    Delete { id: Uuid },
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Which { id }): Query<Which>,
) -> PageResult {
    match id {
        Some(id) => render_batch(&app, session, id, None).await,
        None => page(ListPage {
            batches: app.store.rejected_batches(session.account.id).await?.rejected,
            session,
        }),
    }
}

pub async fn act(
    State(app): State<App>,
    CheckedForm(session, action): CheckedForm<Action>,
) -> PageResult {
    match action {
        Action::Rescue { id } => {
            let receipt = app.store.replay_rejected(session.account.id, id).await?;
            render_batch(&app, session, id, Some(receipt)).await
        }
        Action::Delete { id } => {
            app.store.delete_rejected(session.account.id, id).await?;
            session.redirect("rejected", &[])
        }
    }
}

async fn render_batch(
    app: &App,
    session: Session,
    id: Uuid,
    receipt: Option<ReplayReceipt>,
) -> PageResult {
    let RejectedBatch { summary, body } = app.store.rejected_batch(session.account.id, id).await?;
    let body = Batch::mended(&body);
    let mut contents = Contents::default();
    for item in Batch::inspect(&body) {
        let group = if item.fault.is_some() { &mut contents.bad } else { &mut contents.good };
        group.count += 1;
        if group.shown.len() < MAX_ITEMS_SHOWN {
            group.shown.push(item);
        }
    }
    page(BatchPage { session, batch: &summary, body: &body, contents, receipt })
}
