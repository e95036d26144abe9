//! One query asks, for all watched accounts, which have changed.
//!
//! Polling sees every kind of change alike: a batch on another instance, a command, a track that
//! has ended. There is no notification to miss.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::mutex::lock;
use crate::server::AppState;
use crate::store::{AccountName, CardVersion};

pub const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Wakes the task of each account that has changed, until the server stops.
pub async fn watch(app: &AppState) {
    let mut polled_at = Instant::now();
    let forever = async {
        loop {
            sleep(POLL_INTERVAL).await;
            let names: Vec<_> = lock(&app.viewers.watched).keys().cloned().collect();
            let started_at = Instant::now();
            if !names.is_empty()
                && let Ok(versions) = app.store.card_versions(&names).await
            {
                wake_changed(app, names, versions, std::mem::replace(&mut polled_at, started_at));
            }
        }
    };
    app.stopping.run_until_cancelled(forever).await;
}

fn wake_changed(
    app: &AppState,
    names: Vec<AccountName>,
    versions: Vec<CardVersion>,
    last_poll: Instant,
) {
    let versions: HashMap<_, _> =
        versions.into_iter().map(|it| (it.name, (it.account, it.version))).collect();
    let mut watched = lock(&app.viewers.watched);
    for name in names {
        let Some(card) = watched.get_mut(&name) else { continue };
        let is_same = versions.get(&name).is_some_and(|&(account, version)| {
            card.version.replace(version) == Some(version)
                && !app.store.has_written_since(account, last_poll)
        });
        if !is_same {
            card.has_changed.notify_one();
        }
    }
}
