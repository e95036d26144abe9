//! What opens an account at a service. Nothing here has `Debug`, to keep it out of messages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::key::Key;
use crate::client::{Pds, Secret};
use crate::model::Service;
use crate::store::SealedSecrets;

const MAX_FIELD_BYTES: usize = 8 * 1024;

/// A secret is recognised in a service's message by this many of its first bytes, since the
/// message may have been cut short.
const TELLING_BYTES: usize = 12;

/// A shorter value is a placeholder, which hiding would only garble a message for.
const MIN_SECRET_BYTES: usize = 6;

pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    pub is_secret: bool,
}

const fn secret(name: &'static str, label: &'static str) -> Field {
    Field { name, label, is_secret: true }
}

const fn plain(name: &'static str, label: &'static str) -> Field {
    Field { name, label, is_secret: false }
}

pub fn fields_of(kind: Service) -> &'static [Field] {
    const APPLE_MUSIC: &[Field] = &[
        plain("team_id", "Team ID"),
        plain("key_id", "Key ID"),
        secret("private_key", "Private key"),
        secret("developer_token", "Developer token"),
        secret("user_token", "User token"),
    ];
    const LISTENBRAINZ: &[Field] = &[secret("token", "User token")];
    const LASTFM: &[Field] = &[
        secret("api_key", "API key"),
        secret("api_secret", "Shared secret"),
        secret("session_key", "Session key"),
    ];
    const PDS: &[Field] = &[plain("handle", "Handle"), secret("password", "App password")];
    match kind {
        Service::AppleMusic => APPLE_MUSIC,
        Service::Listenbrainz => LISTENBRAINZ,
        Service::Lastfm => LASTFM,
        Service::Pds => PDS,
    }
}

/// The values of a service's fields, by name. A blank one counts as absent.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Credential(BTreeMap<String, Option<String>>);

/// All that is kept encrypted for a connection.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Secrets {
    pub credential: Credential,
    /// A PDS allows few sign-ins a day, so its session is kept.
    pub session: Option<Pds>,
}

impl Credential {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_deref().map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), Some(value.to_owned()));
    }

    pub(super) fn required(&self, name: &str) -> Result<&str, String> {
        self.get(name).ok_or_else(|| format!("the {} is missing ({name})", words(name)))
    }

    /// A field that goes into a header.
    pub(super) fn token(&self, name: &str) -> Result<Secret, String> {
        Secret::new(self.required(name)?).map_err(|why| format!("the {}: {why}", words(name)))
    }

    pub(super) fn check(&self, kind: Service) -> Result<(), String> {
        let known: Vec<_> = fields_of(kind).iter().map(|field| field.name).collect();
        for name in self.0.keys() {
            let Some(value) = self.get(name) else { continue };
            if !known.contains(&name.as_str()) {
                return Err(format!(
                    "a credential for {} has only {}",
                    kind.key(),
                    known.join(", ")
                ));
            } else if value.len() > MAX_FIELD_BYTES {
                return Err(format!("the {} is over {MAX_FIELD_BYTES} bytes", words(name)));
            }
        }
        Ok(())
    }

    /// What is not given stays as it was. Apple's key and a ready-made token replace each other.
    pub(super) fn or(self, mut former: Self) -> Self {
        for (given, replaced) in
            [("private_key", "developer_token"), ("developer_token", "private_key")]
        {
            if self.get(given).is_some() {
                former.0.remove(replaced);
            }
        }
        for (name, value) in self.0.keys().filter_map(|name| Some((name, self.get(name)?))) {
            former.set(name, value);
        }
        former
    }

    /// A service may quote the credential that it refuses.
    pub(super) fn hide_in(&self, kind: Service, mut message: String) -> String {
        let secrets = fields_of(kind).iter().filter(|field| field.is_secret);
        for secret in secrets.filter_map(|field| self.get(field.name)) {
            let start = &secret[..secret.floor_char_boundary(TELLING_BYTES)];
            while let Some(at) = message.find(start).filter(|_| start.len() >= MIN_SECRET_BYTES) {
                let shared = message[at..].chars().zip(secret.chars()).take_while(|(a, b)| a == b);
                let length: usize = shared.map(|(character, _)| character.len_utf8()).sum();
                message.replace_range(at..at + length, "…");
            }
        }
        message
    }
}

fn words(name: &str) -> String {
    name.replace('_', " ").replace("api", "API")
}

/// The URL is part of the context, so that changing it in the database sends no secret elsewhere.
impl Secrets {
    pub fn seal(&self, key: &Key, connection: Uuid, url: &str) -> SealedSecrets {
        SealedSecrets {
            bytes: key.sealing.seal(format!("{connection} {url}"), self),
            key_id: key.id,
        }
    }

    pub fn open(key: &Key, connection: Uuid, url: &str, sealed: &SealedSecrets) -> Option<Self> {
        key.sealing.open(format!("{connection} {url}"), &sealed.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_also_where_a_message_cuts_it_short() {
        let mut credential = Credential::default();
        credential.set("token", "0123456789abcdefghij");
        let message = "0123456789abcdefghij is not 0123456789abcd".to_owned();
        assert_eq!(credential.hide_in(Service::Listenbrainz, message), "… is not …");
    }
}
