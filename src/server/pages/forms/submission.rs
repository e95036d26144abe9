//! Doing a posted form once. A repeat waits for the first, and gets the same answer.

use std::time::Duration;

use axum::response::{IntoResponse, Redirect};
use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};
use uuid::Uuid;

use super::{FormHeader, Notice, Outcome};
use crate::server::App;
use crate::server::http::error::Retryable;
use crate::server::pages::access::Session;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageError, PageResult};
use crate::store::{Progress, Store};
use crate::words::sentence;

/// Work that takes longer goes on behind a page that waits for it, so no proxy gives up on it.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// This is a fifth of the claim's lease.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(3);

type Work = BoxFuture<'static, PageResult<Outcome>>;

pub struct Submission {
    id: Uuid,
    store: Store,
    session_secret: String,
    home: Link,
    waiting_page: Link,
}

impl Submission {
    /// Refuses a form from another site. `contents` must differ between forms that do different things.
    pub fn new(
        app: &App,
        session: &Session,
        header: &FormHeader,
        contents: &[u8],
    ) -> PageResult<Self> {
        session.check_form_key(&header.form_key)?;
        // A request without an id is from a script, and is never taken for a repeat.
        let form_id = Some(header.form_id.clone()).filter(|id| !id.is_empty());
        let form_id = form_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        let origin = format!("{}\0{}\0{form_id}\0", session.secret, session.here);
        let digest = Sha256::new_with_prefix(origin).chain_update(contents).finalize();
        let id = Uuid::from_bytes(std::array::from_fn(|index| digest[index]));
        Ok(Self {
            id,
            store: app.store.clone(),
            session_secret: session.secret.clone(),
            home: session.link("home"),
            waiting_page: session.link("working").with("done", id.simple()),
        })
    }

    pub async fn run(self, work: Work) -> PageResult {
        let (id, deadline) = (self.id, Instant::now() + PATIENCE);
        let keep_waiting = Ok(Redirect::to(&self.waiting_page.to_string()).into_response());
        while !self.store.claim_submission(id).await? {
            if let Progress::Done(sealed) = self.store.submission(id).await?
                && let Some(outcome) = Outcome::open(&self.session_secret, id, &sealed)
            {
                return Ok(outcome.redirect(id));
            }
            if Instant::now() > deadline {
                return keep_waiting;
            }
            sleep(POLL_INTERVAL).await;
        }
        // In a task of its own, so that it goes on if the browser or a proxy stops waiting.
        let (answer, answered) = oneshot::channel();
        let store = self.store.clone();
        tokio::spawn(self.finish(work, answer));
        match timeout_at(deadline, answered).await {
            Ok(Ok(Ok(outcome))) => Ok(outcome.redirect(id)),
            Ok(failed) => {
                store.release_submission(id).await?;
                let interrupted =
                    || Retryable::Unavailable("that was interrupted; try again").into();
                Err(failed.ok().and_then(Result::err).unwrap_or_else(interrupted))
            }
            Err(_) => keep_waiting,
        }
    }

    /// A failure goes to the request if that still waits, and is otherwise kept as the outcome.
    async fn finish(self, work: Work, answer: oneshot::Sender<PageResult<Outcome>>) {
        let renewing = async {
            loop {
                sleep(RENEWAL_INTERVAL).await;
                let _ = self.store.renew_submission(self.id).await;
            }
        };
        let done = tokio::select! {
            done = work => done,
            never = renewing => never,
        };
        match done {
            Ok(outcome) => {
                self.keep(&outcome).await;
                let _ = answer.send(Ok(outcome));
            }
            Err(error) => {
                if let Err(Err(PageError::Failed(error) | PageError::Refused(error, _))) =
                    answer.send(Err(error))
                {
                    let notice = Notice { is_bad: true, ..Notice::new(sentence(error.message())) };
                    self.keep(&notice.on(self.home.clone())).await;
                }
            }
        }
    }

    async fn keep(&self, outcome: &Outcome) {
        let sealed = outcome.seal(&self.session_secret, self.id);
        if let Err(error) = self.store.finish_submission(self.id, &sealed).await {
            tracing::warn!(%error, "a form was done, but its outcome cannot be shown");
        }
    }
}
