//! Rejected batches: what was wrong with each, and replaying the rest.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::reply::{PageResult, page};
use super::session::{CheckedForm, Session};
use crate::ingest::items_of;
use crate::json::mended;
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::Query;
use crate::store::{RejectedBatch, RejectedSummary};
use crate::wire::{ReplayItem, ReplayReceipt};

/// The page shows this many bad items, and as many good ones.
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
    shown: Vec<ReplayItem<'a>>,
}

#[derive(Deserialize)]
pub struct Which {
    id: Option<Uuid>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    #[serde(rename = "rescue")]
    Replay {
        id: Uuid,
    },
    Delete {
        id: Uuid,
    },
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
        Action::Replay { id } => {
            let receipt =
                app.ingest.replay(session.account.id, id).await.map_err(ApiError::from)?;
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
    let RejectedBatch { summary, body, .. } =
        app.store.rejected_batch(session.account.id, id).await?;
    let body = mended(&body);
    let mut contents = Contents::default();
    for item in items_of(&body).into_iter().flat_map(|(_, items)| items) {
        let group = if item.checked.is_err() { &mut contents.bad } else { &mut contents.good };
        group.count += 1;
        if group.shown.len() < MAX_ITEMS_SHOWN {
            group.shown.push(item);
        }
    }
    page(BatchPage { session, batch: &summary, body: &body, contents, receipt })
}
