//! What came of a form: the page to go to, and what to say on it.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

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
        let mut bytes = serde_json::to_vec(self).expect("an outcome is plain data");
        let nonce = key(session_secret).seal_in_place_append_tag(Aad::from(submission), &mut bytes);
        bytes.extend(nonce.expect("an outcome is short enough to encrypt").as_ref());
        bytes
    }

    /// `None` for any session but the one that posted the form.
    pub fn open(session_secret: &str, submission: Uuid, mut sealed: Vec<u8>) -> Option<Self> {
        let (encrypted, nonce) = sealed.split_last_chunk_mut::<NONCE_LEN>()?;
        let (key, nonce) = (key(session_secret), Nonce::assume_unique_for_key(*nonce));
        serde_json::from_slice(key.open_in_place(nonce, Aad::from(submission), encrypted).ok()?)
            .ok()
    }
}

fn key(session_secret: &str) -> RandomizedNonceKey {
    let bytes = Sha256::digest(format!("outcome key of {session_secret}"));
    RandomizedNonceKey::new(&AES_256_GCM, &bytes).expect("the digest has the key's length")
}
