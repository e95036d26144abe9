//! Rejected batches: what was wrong with each, and rescuing the rest.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::visit::{Posted, Visit};
use crate::server::App;
use crate::server::extract::Query;
use crate::store::{RejectedBatch, RejectedSummary};
use crate::wire::{Batch, ItemReport, ReplayReceipt};

/// Of the bad items, and again of the good ones.
const MAX_ITEMS_SHOWN: usize = 200;
const MAX_EXCERPT_CHARS: usize = 2000;

#[derive(Template)]
#[template(path = "pages/rejected_list.html")]
struct ListPage {
    visit: Visit,
    batches: Vec<RejectedSummary>,
}

#[derive(Template)]
#[template(path = "pages/rejected_batch.html")]
struct BatchPage<'a> {
    visit: Visit,
    batch: &'a RejectedSummary,
    body: &'a str,
    contents: Contents<'a>,
    receipt: Option<ReplayReceipt>,
}

#[derive(Default)]
struct Contents<'a> {
    bad: Tally<'a>,
    good: Tally<'a>,
}

impl Contents<'_> {
    fn tallies(&self) -> [(&'static str, &Tally<'_>); 2] {
        [("Bad", &self.bad), ("Good", &self.good)]
    }
}

#[derive(Default)]
struct Tally<'a> {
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
    visit: Visit,
    Query(Which { id }): Query<Which>,
) -> PageResult {
    match id {
        Some(id) => render_batch(&app, visit, id, None).await,
        None => page(ListPage {
            batches: app.store.rejected_batches(visit.account.id).await?.rejected,
            visit,
        }),
    }
}

pub async fn act(State(app): State<App>, Posted(visit, action): Posted<Action>) -> PageResult {
    match action {
        Action::Rescue { id } => {
            let receipt = app.store.replay_rejected(visit.account.id, id).await?;
            render_batch(&app, visit, id, Some(receipt)).await
        }
        Action::Delete { id } => {
            app.store.delete_rejected(visit.account.id, id).await?;
            visit.redirect("rejected", &[])
        }
    }
}

async fn render_batch(
    app: &App,
    visit: Visit,
    id: Uuid,
    receipt: Option<ReplayReceipt>,
) -> PageResult {
    let RejectedBatch { summary, body } = app.store.rejected_batch(visit.account.id, id).await?;
    let body = Batch::mended(&body);
    let mut contents = Contents::default();
    for item in Batch::inspect(&body) {
        let tally = if item.fault.is_some() { &mut contents.bad } else { &mut contents.good };
        tally.count += 1;
        if tally.shown.len() < MAX_ITEMS_SHOWN {
            tally.shown.push(item);
        }
    }
    page(BatchPage { visit, batch: &summary, body: &body, contents, receipt })
}
