//! Connections: the server fetching an account's plays from a service, or passing its listens on.

mod addresses;
mod credential;
mod key;
mod poll;
mod relay;
mod remote;
mod scheduler;
mod setup;

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::addresses::{AllowedUrls, Author};
pub use self::credential::{Credential, fields_of};
pub use self::key::KeySource;
pub use self::remote::lastfm::Approval;
pub use self::remote::off_thread;
pub use self::setup::{ConnectionRequest, Draft, SetupError};
use crate::ingest::Ingest;
use crate::model::ConnectionState;
use crate::store::{AccountId, Connection, Store, StoreError};

const KEY_IS_LOST: &str = "the key that its credential was encrypted with is gone; \
    bring back SPINSLIP_SECRET_KEY or the file secret.key, or sign in again";

/// It is cheap to clone.
#[derive(Clone)]
pub struct Connector {
    store: Store,
    ingest: Ingest,
    key: Arc<KeySource>,
}

#[derive(Serialize, ToSchema)]
pub struct ConnectionList {
    pub connections: Vec<Connection>,
}

impl Connector {
    pub fn new(store: Store, ingest: Ingest, key: Arc<KeySource>) -> Self {
        Self { store, ingest, key }
    }

    pub async fn list(&self, account: AccountId) -> Result<ConnectionList, StoreError> {
        let connections = self.store.connections(account).await?;
        Ok(ConnectionList {
            connections: connections.into_iter().map(|it| self.as_seen(it)).collect(),
        })
    }

    pub async fn get(&self, account: AccountId, id: Uuid) -> Result<Connection, StoreError> {
        Ok(self.as_seen(self.store.connection(account, id).await?))
    }

    /// A lost key is not recorded, so that all is well again as soon as it is back.
    fn as_seen(&self, connection: Connection) -> Connection {
        if self.key.id() == Some(connection.secrets.key_id) {
            return connection;
        }
        let last_error = Some(KEY_IS_LOST.to_owned());
        Connection { state: ConnectionState::NeedsSignIn, last_error, ..connection }
    }
}
