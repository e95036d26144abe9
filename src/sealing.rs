//! Encrypting a value that the database, or a browser, keeps and must not read.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

pub struct SealingKey(RandomizedNonceKey);

impl SealingKey {
    /// The secret must be too random to guess, since it is only hashed. Stored values depend on
    /// this derivation, so it must never change.
    pub fn new(purpose: &str, secret: &str) -> Self {
        let bytes = Sha256::digest(format!("{purpose} key of {secret}"));
        Self(
            RandomizedNonceKey::new(&AES_256_GCM, &bytes).expect("the digest has the key's length"),
        )
    }

    /// The value opens only with the same `context`, so it is of no use anywhere else.
    pub fn seal(&self, context: impl AsRef<[u8]>, value: &impl Serialize) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(value).expect("what is sealed is plain data");
        let nonce = self.0.seal_in_place_append_tag(Aad::from(context), &mut bytes);
        bytes.extend(nonce.expect("what is sealed is short enough to encrypt").as_ref());
        bytes
    }

    pub fn open<T: DeserializeOwned>(&self, context: impl AsRef<[u8]>, sealed: &[u8]) -> Option<T> {
        let (encrypted, nonce) = sealed.split_last_chunk::<NONCE_LEN>()?;
        let (mut bytes, nonce) = (encrypted.to_vec(), Nonce::assume_unique_for_key(*nonce));
        serde_json::from_slice(self.0.open_in_place(nonce, Aad::from(context), &mut bytes).ok()?)
            .ok()
    }
}
