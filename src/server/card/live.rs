//! Live updates. One task per watched account polls the database for all its viewers.
//!
//! Polling sees every kind of change alike: a batch on another instance, a command, a cover that
//! has arrived, a track that has ended. There is no notification to miss.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::Stream;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::sleep;

use super::covers::CoversAs;
use super::load::load_card;
use super::viewers::Latest;
use crate::card::MAX_LIMIT;
use crate::mutex::lock;
use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::store::{AccountName, STALE_AFTER};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

struct Viewer {
    latest: watch::Receiver<Latest>,
    sent: String,
    _permit: OwnedSemaphorePermit,
}

/// The card's JSON now and after each change, until it goes private or the server stops.
pub fn changes(
    app: &App,
    name: AccountName,
    limit: u32,
) -> Result<impl Stream<Item = String> + use<>, ApiError> {
    let permit = app.viewers.permits.clone().try_acquire_owned();
    let permit =
        permit.map_err(|_| Retryable::Unavailable("too many live viewers; poll now.json"))?;
    let mut latest = lock(&app.viewers.watched)
        .entry(name.clone())
        .or_insert_with(|| {
            let sender = watch::Sender::new(None);
            tokio::spawn(poll(app.clone(), name, sender.clone()));
            sender
        })
        .subscribe();
    latest.mark_changed();

    let viewer = Viewer { latest, sent: String::new(), _permit: permit };
    Ok(futures_util::stream::unfold(viewer, move |mut viewer| async move {
        loop {
            viewer.latest.changed().await.ok()?;
            let card = viewer.latest.borrow_and_update().clone();
            if let Some(json) =
                card.map(|card| card.to_json(limit)).filter(|json| *json != viewer.sent)
            {
                viewer.sent.clone_from(&json);
                return Some((json, viewer));
            }
        }
    }))
}

async fn poll(app: App, name: AccountName, sender: watch::Sender<Latest>) {
    let mut published = String::new();
    loop {
        let is_over = match load_card(&app, &name, MAX_LIMIT, CoversAs::Links).await {
            Ok((_, card)) => {
                let json = card.to_json(MAX_LIMIT);
                if json != published {
                    // `<spinslip-card>` refetches on each event, so cached cards must expire first.
                    if !published.is_empty() {
                        sleep(STALE_AFTER).await;
                    }
                    published = json;
                    sender.send_replace(Some(Arc::new(card)));
                }
                false
            }
            Err(error) => error.status() == StatusCode::NOT_FOUND,
        };
        {
            // Under the lock, so that no viewer joins a poller that is leaving.
            let mut watched = lock(&app.viewers.watched);
            if is_over || sender.is_closed() || app.stopping.is_cancelled() {
                watched.remove(&name);
                return;
            }
        }
        app.stopping.run_until_cancelled(sleep(POLL_INTERVAL)).await;
    }
}
