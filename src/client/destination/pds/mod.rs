//! An account on an AT Protocol PDS.

mod session;
mod verdict;
mod xrpc;

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use session::Session;
use xrpc::{Failure, Xrpc};

use super::Destination;
use crate::client::atproto::{Content, Did, Handle, Nsid, RepoRecord, Tid};
use crate::client::verdict::{SendError, Verdict};
use crate::client::{Entry, Http, ServerUrl};
use crate::model::Track;
use crate::services::teal;

const MAX_PAGE_RECORDS: usize = 100;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pds {
    pub url: ServerUrl,
    pub handle: Handle,
    /// Plays that were queued for a server and then moved here go to this collection.
    collection: Nsid,
    session: Session,
}

/// A record as the PDS lists it.
#[derive(Serialize, Deserialize)]
pub struct Published {
    pub uri: String,
    pub cid: String,
    pub value: Value,
}

impl Pds {
    pub fn sign_in(
        http: &Http,
        url: ServerUrl,
        handle: Handle,
        password: &str,
        collection: Nsid,
    ) -> Result<Self> {
        let session = Session::create(&Xrpc { http, url: &url }, &handle, password)?;
        Ok(Self { url, handle, collection, session })
    }

    /// Revokes the refresh token. The access token runs out by itself.
    pub fn sign_out(&self, http: &Http) -> Result<()> {
        self.session.delete(&self.xrpc(http))
    }

    pub fn did(&self) -> &Did {
        &self.session.did
    }

    /// Lists a collection's records, newest first.
    pub fn list(&self, http: &Http, collection: &Nsid, most: usize) -> Result<Vec<Published>> {
        #[derive(Deserialize)]
        struct Page {
            records: Vec<Published>,
            cursor: Option<String>,
        }
        let (mut records, mut cursor, mut followed) = (Vec::new(), None::<String>, HashSet::new());
        while records.len() < most {
            let limit = (most - records.len()).min(MAX_PAGE_RECORDS).to_string();
            let mut query = vec![("repo", self.did().as_str()), ("limit", &limit)];
            query.push(("collection", collection.as_str()));
            query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let page = self.xrpc(http).query("repo.listRecords", &query)?;
            let page = serde_json::from_value::<Page>(page).ok();
            let page = page.with_context(|| format!("{} does not answer as a PDS", self.url))?;
            cursor = page.cursor.filter(|_| !page.records.is_empty());
            records.extend(page.records);
            let Some(next) = &cursor else { break };
            ensure!(followed.insert(next.clone()), "{} lists the same page again", self.url);
        }
        records.truncate(most);
        Ok(records)
    }

    /// Signs in afresh, for whoever keeps the password. A PDS that is down has not refused it.
    pub fn sign_in_again(&self, http: &Http, password: &str) -> Result<Self, SendError> {
        let session = Session::create(&self.xrpc(http), &self.handle, password);
        let session = session.map_err(|error| match error.downcast_ref::<Failure>() {
            Some(failure) => failure.to_send_error(),
            None => SendError::outage(format!("{error:#}")),
        })?;
        Ok(Self { session, ..self.clone() })
    }

    /// Says what is playing, in the one record that teal.fm reads for that.
    pub fn announce(
        &self,
        http: &Http,
        track: &Track,
        until: DateTime<Utc>,
    ) -> Result<(), SendError> {
        let Some(record) = teal::status(track, Utc::now(), until) else { return Ok(()) };
        let body = json!({
            "repo": self.did(), "collection": teal::STATUS_COLLECTION, "rkey": "self", "record": record,
        });
        let xrpc = self.xrpc(http);
        let reply = xrpc.procedure("repo.putRecord", Some(&self.session.access), Some(&body));
        reply.map(drop).map_err(|failure| failure.to_send_error())
    }

    pub fn renew(&self, http: &Http) -> Result<Self, SendError> {
        Ok(Self { session: self.session.refreshed(&self.xrpc(http))?, ..self.clone() })
    }

    fn publish(&self, http: &Http, record: &RepoRecord) -> Verdict {
        let (xrpc, key) = (self.xrpc(http), record.key.to_string());
        let (repo, collection) = (self.did().as_str(), record.collection().as_str());
        // Unlike `putRecord`, this can never overwrite.
        let body =
            json!({"repo": repo, "collection": collection, "rkey": key, "record": record.value()});
        let write = xrpc.procedure("repo.createRecord", Some(&self.session.access), Some(&body));
        verdict::judge(record, &record.uri(&repo), write, || {
            let place = [("repo", repo), ("collection", collection), ("rkey", &key)];
            xrpc.query("repo.getRecord", &place)
        })
    }

    fn xrpc<'a>(&'a self, http: &'a Http) -> Xrpc<'a> {
        Xrpc { http, url: &self.url }
    }
}

impl Destination for Pds {
    fn batch_size(&self) -> usize {
        1
    }

    fn count_that_fit(&self, _: &[Entry]) -> usize {
        1
    }

    fn seal(&self, entry: &Entry, position: i64) -> Result<Option<Entry>> {
        let sealed = match entry {
            Entry::Record(record) => record.sealed(),
            Entry::Play(play) => Some(RepoRecord {
                // The key derives from the play, so a play that moves here twice is published once.
                key: Tid::new(position, play.id.as_u128() as u16),
                content: Content::of_play(self.collection.clone(), (**play).clone())?,
            }),
        };
        Ok(sealed.map(Entry::Record))
    }

    fn send(&self, http: &Http, entries: &[Entry]) -> Verdict {
        match entries {
            [Entry::Record(record)] => self.publish(http, record),
            _ => unreachable!("entries come singly, and sealing makes each a record"),
        }
    }
}
