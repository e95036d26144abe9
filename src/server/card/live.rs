//! Live updates. One task for each watched account reads its card for all its viewers.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use super::changes::POLL_INTERVAL;
use super::covers::CoversAs;
use super::load::load_card;
use super::viewers::{Latest, WatchedCard};
use crate::card::{Card, MAX_LIMIT};
use crate::mutex::lock;
use crate::server::App;
use crate::store::{AccountName, STALE_AFTER};

/// Only this shows a cover that another process has stored.
const REREAD_AFTER: Duration = Duration::from_secs(60);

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
            let card = WatchedCard::default();
            tokio::spawn(follow(app.clone(), name, card.latest.clone(), card.has_changed.clone()));
            card
        })
        .latest
        .subscribe();
    latest.mark_changed();
    let polled = stream::unfold(latest, |mut latest| async move {
        latest.changed().await.ok()?;
        let card = latest.borrow_and_update().clone();
        Some((card, latest))
    });
    polled.filter_map(ready)
}

async fn follow(
    app: App,
    name: AccountName,
    sender: watch::Sender<Latest>,
    has_changed: Arc<Notify>,
) {
    let mut published = None;
    loop {
        let loaded = load_card(&app, &name, MAX_LIMIT, CoversAs::Links).await;
        let is_hidden = loaded.as_ref().is_err_and(|error| error.status() == StatusCode::NOT_FOUND);
        let pause = if loaded.is_ok() { REREAD_AFTER } else { POLL_INTERVAL };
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
        if !is_hidden {
            tokio::select! {
                () = has_changed.notified() => {}
                () = sleep(pause) => {}
                () = app.stopping.cancelled() => {}
            }
        }
        // Under the lock, so that no viewer joins a task that is leaving.
        let mut watched = lock(&app.viewers.watched);
        if is_hidden || sender.is_closed() || app.stopping.is_cancelled() {
            watched.remove(&name);
            return;
        }
    }
}
