//! Posting each new problem to its account's URL, once, as a message that ntfy shows.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Health, Problem};
use crate::client::verdict::describe;
use crate::client::{Http, backoff};
use crate::connections::off_thread;
use crate::store::{Account, AlertUrl, StoreError};

const CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// It outlasts a post, so that no other instance makes the same one meanwhile.
const LEASE: Duration = Duration::from_secs(30);

/// A stopping server waits this long for the last of its sync log, and for its posts.
const STOP_TIMEOUT: Duration = Duration::from_secs(1);

struct Alert {
    url: AlertUrl,
    title: String,
    message: String,
    link: Option<String>,
}

impl Health {
    /// Saves the sync log and posts alerts, until `stop`.
    pub async fn watch(&self, public_url: Option<&str>, stop: &CancellationToken) {
        let mut posts = JoinSet::new();
        while stop.run_until_cancelled(sleep(CHECK_INTERVAL)).await.is_some() {
            while posts.try_join_next().is_some() {}
            if let Some(Err(error)) =
                stop.run_until_cancelled(self.check(public_url, &mut posts)).await
            {
                tracing::debug!(%error, "cannot look for problems");
            }
        }
        let posted = async { while posts.join_next().await.is_some() {} };
        let _ = timeout(STOP_TIMEOUT, async { tokio::join!(self.ingest.save_sync_log(), posted) })
            .await;
    }

    async fn check(
        &self,
        public_url: Option<&str>,
        posts: &mut JoinSet<()>,
    ) -> Result<(), StoreError> {
        self.ingest.save_sync_log().await?;
        // One account's failure must not keep the alerts of the others back.
        let mut outcome = Ok(());
        for account in self.store.accounts_with_alerts().await? {
            outcome = outcome.and(self.post_new_problems(&account, public_url, posts).await);
        }
        outcome
    }

    async fn post_new_problems(
        &self,
        account: &Account,
        public_url: Option<&str>,
        posts: &mut JoinSet<()>,
    ) -> Result<(), StoreError> {
        let problems = self.problems(account).await?.problems;
        let ids: Vec<_> = problems.iter().map(|problem| problem.id).collect();
        for (id, attempt) in self.store.claim_alerts(account.id, &ids, LEASE).await? {
            let problem = problems.iter().find(|problem| problem.id == id);
            let Some(alert) = problem.and_then(|it| Alert::of(it, account, public_url)) else {
                continue;
            };
            let (store, account) = (self.store.clone(), account.id);
            posts.spawn(async move {
                let retry_after = alert.post().await.err().map(|why| wait_after(attempt, &why));
                let _ = store.end_alert_attempt(account, id, retry_after).await;
            });
        }
        Ok(())
    }
}

fn wait_after(attempt: i32, why: &str) -> Duration {
    if attempt == 1 {
        tracing::warn!("an alert could not be posted, and will be tried again: {why}");
    }
    backoff::next(attempt.unsigned_abs() - 1, None, Duration::MAX, rand::random()).wait
}

pub async fn post_test(url: AlertUrl) -> Result<(), String> {
    let message = "Alerts arrive here when plays stop, or a connection needs you.".to_owned();
    Alert { url, title: "spinslip: a test".to_owned(), message, link: None }.post().await
}

impl Alert {
    /// Only the body holds text that a user chose.
    fn of(problem: &Problem, account: &Account, public_url: Option<&str>) -> Option<Self> {
        let (name, page) = (&account.name, problem.kind.page());
        Some(Self {
            url: account.alert_url.clone()?,
            title: format!("spinslip ({name}): {}", problem.kind.title()),
            message: problem.message.clone(),
            link: public_url.map(|base| format!("{base}/admin/{page}?account={name}")),
        })
    }

    /// No error repeats the URL's path, since a topic's name is its password.
    async fn post(self) -> Result<(), String> {
        let Self { url, title, message, link } = self;
        let reply = off_thread(move || {
            Http::for_service().send(Method::POST, Url::parse(url.as_str())?, |request| {
                let request = request.header(CONTENT_TYPE, "text/plain; charset=utf-8");
                let request =
                    request.header("title", title).header("tags", "warning").body(message);
                link.into_iter().fold(request, |request, link| request.header("click", link))
            })
        });
        match reply.await.map_err(|error| error.to_string())? {
            Ok(reply) if (200..300).contains(&reply.status) => Ok(()),
            Ok(reply) => Err(describe(&reply)),
            Err(error) => Err(error.to_string()),
        }
    }
}
