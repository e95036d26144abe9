//! What came of a form: the page to go to, and what to say on it.

use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::sealing::SealingKey;
use crate::server::pages::link::Link;

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub page: Link,
    pub notices: Vec<Notice>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Notice {
    pub text: String,
    pub details: Vec<String>,
    pub is_bad: bool,
    pub secret: Option<Secret>,
    pub undo: Option<Undo>,
}

/// Something to copy, which is kept nowhere else.
#[derive(Serialize, Deserialize)]
pub struct Secret {
    pub label: String,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Undo {
    pub corrections: Vec<Uuid>,
    /// The page to show once they are undone.
    pub back: Link,
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn on(self, page: Link) -> Outcome {
        Outcome { page, notices: vec![self] }
    }
}

impl Outcome {
    pub(super) fn redirect(&self, submission: Uuid) -> Response {
        Redirect::to(&self.page.with("done", submission.simple()).to_string()).into_response()
    }

    /// The database has only a hash of the session's secret, so it cannot read what it keeps.
    pub(super) fn seal(&self, session_secret: &str, submission: Uuid) -> Vec<u8> {
        SealingKey::new("outcome", session_secret).seal(submission, self)
    }

    /// `None` for any session but the one that posted the form.
    pub fn open(session_secret: &str, submission: Uuid, sealed: &[u8]) -> Option<Self> {
        SealingKey::new("outcome", session_secret).open(submission, sealed)
    }
}
