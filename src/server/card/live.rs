//! Live updates. One task per watched account polls the database for all its viewers.
//!
//! Polling sees every kind of change alike: a batch on another instance, a command, a cover that
//! has arrived, a track that has ended. There is no notification to miss.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::sleep;

use super::covers::CoversAs;
use super::load::load_card;
use super::viewers::Latest;
use crate::card::{Card, MAX_LIMIT};
use crate::mutex::lock;
use crate::server::App;
use crate::store::{AccountName, STALE_AFTER};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// How soon a card that is private or unknown is asked for again.
pub const RECHECK_HIDDEN_AFTER: Duration = Duration::from_secs(15);

/// The card's JSON now and after each change, until it goes private.
pub fn cards(app: &App, name: AccountName, limit: u32) -> impl Stream<Item = String> + use<> {
    let mut sent = String::new();
    watch(app, name).filter_map(move |card| {
        let json = card.to_json(limit);
        ready((std::mem::replace(&mut sent, json.clone()) != json).then_some(json))
    })
}

/// The account's name now and after each change, and at intervals for as long as it has no card.
pub fn changes(app: App, name: AccountName) -> impl Stream<Item = String> {
    let message = name.to_string();
    let watches = stream::repeat(()).flat_map(move |()| {
        let pause = stream::once(sleep(RECHECK_HIDDEN_AFTER)).filter(|()| ready(false));
        watch(&app, name.clone()).map(drop).chain(stream::iter([()])).chain(pause)
    });
    watches.map(move |()| message.clone())
}

/// It ends when the card is private or unknown.
fn watch(app: &App, name: AccountName) -> impl Stream<Item = Arc<Card>> + use<> {
    let mut latest = lock(&app.viewers.watched)
        .entry(name.clone())
        .or_insert_with(|| {
            let sender = watch::Sender::new(None);
            tokio::spawn(poll(app.clone(), name, sender.clone()));
            sender
        })
        .subscribe();
    latest.mark_changed();
    let polled = stream::unfold(latest, |mut latest| async move {
        latest.changed().await.ok()?;
        let card = latest.borrow_and_update().clone();
        Some((card, latest))
    });
    polled.filter_map(ready)
}

async fn poll(app: App, name: AccountName, sender: watch::Sender<Latest>) {
    let mut published = None;
    loop {
        let loaded = load_card(&app, &name, MAX_LIMIT, CoversAs::Links).await;
        let is_hidden = loaded.as_ref().is_err_and(|error| error.status() == StatusCode::NOT_FOUND);
        // The settings decide whether a chart is shown, and what it counts.
        let loaded =
            loaded.map(|(account, card)| ((json!(account), card.to_json(MAX_LIMIT)), card));
        let changed = loaded.ok().filter(|(state, _)| Some(state) != published.as_ref());
        // `<spinslip-card>` refetches on each event, so cached cards must expire first.
        if (is_hidden || changed.is_some()) && published.is_some() {
            sleep(STALE_AFTER).await;
        }
        if let Some((state, card)) = changed {
            published = Some(state);
            sender.send_replace(Some(Arc::new(card)));
        }
        {
            // Under the lock, so that no viewer joins a poller that is leaving.
            let mut watched = lock(&app.viewers.watched);
            if is_hidden || sender.is_closed() || app.stopping.is_cancelled() {
                watched.remove(&name);
                return;
            }
        }
        app.stopping.run_until_cancelled(sleep(POLL_INTERVAL)).await;
    }
}
