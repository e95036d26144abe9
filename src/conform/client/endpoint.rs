//! The mock server on a port, with the URL and the token that a client is given.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use uuid::Uuid;

use super::behavior::Behavior;
use super::mock::{Attempt, MockServer};
use crate::conform::listener::Listener;

pub struct Endpoint {
    pub url: String,
    pub token: String,
    pub mock: Arc<MockServer>,
    listener: RefCell<Listener>,
}

impl Endpoint {
    pub fn open(listen: SocketAddr) -> Result<Self> {
        let (mock, token) = (Arc::<MockServer>::default(), Uuid::new_v4().simple().to_string());
        let (server, expected) = (mock.clone(), token.clone());
        let listener = Listener::start(listen, move |request| server.answer(&expected, &request))
            .with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!("http://{}/v1/ingest", listener.address);
        Ok(Self { url, token, mock, listener: RefCell::new(listener) })
    }

    /// Behaves as told while `sync` runs, and returns the batches that arrived.
    pub fn serve(
        &self,
        behavior: Behavior,
        sync: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Attempt>> {
        self.mock.script(&behavior.answers());
        if behavior == Behavior::Refuse {
            self.listener.borrow_mut().refuse_during(sync)??;
        } else {
            sync()?;
        }
        Ok(self.mock.take_attempts())
    }
}
