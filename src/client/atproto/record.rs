//! A record on its way to a PDS. No I/O.

use std::fmt;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Nsid, Tid, data_model};
use crate::model::{Checked, Play};
use crate::services::teal;

const TYPE: &str = "$type";
const USAGE: &str = "usage";

/// A record names no account, so that it can follow its profile to another.
#[derive(Clone, Serialize, Deserialize)]
pub struct RepoRecord {
    pub key: Tid,
    pub content: Content,
}

/// A validated record that has no key yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    collection: Nsid,
    value: Value,
    usage_until: Option<DateTime<Utc>>,
    /// The original play is kept in case the spool moves to a server.
    play: Option<Box<Checked<Play>>>,
}

impl Content {
    pub fn new(collection: Nsid, mut value: Value) -> Result<Self> {
        let fields = value.as_object_mut().context("a record must be a JSON object")?;
        let kind = fields.entry(TYPE).or_insert_with(|| json!(collection));
        ensure!(*kind == collection.as_str(), "the record's {TYPE} must be {collection}");
        if teal::is_for_plays(collection.as_str()) {
            teal::check(&value)?;
        }
        data_model::check(&value)?;
        Ok(Self { collection, value, usage_until: None, play: None })
    }

    pub fn of_play(collection: Nsid, play: Checked<Play>) -> Result<Self> {
        let value = teal::record(&play, collection.as_str());
        teal::check(&value)?;
        Ok(Self { play: Some(Box::new(play)), ..Self::new(collection, value)? })
    }

    pub fn with_usage(
        mut self,
        until: Option<DateTime<Utc>>,
        usage: Option<Value>,
    ) -> Result<Self> {
        if let Some(usage) = usage {
            ensure!(self.value.get(USAGE).is_none(), "the record has a usage already");
            self.value[USAGE] = usage;
            data_model::check(&self.value)?;
        }
        Ok(Self { usage_until: until, ..self })
    }
}

impl RepoRecord {
    pub fn collection(&self) -> &Nsid {
        &self.content.collection
    }

    pub fn value(&self) -> &Value {
        &self.content.value
    }

    pub fn play(&self) -> Option<&Checked<Play>> {
        self.content.play.as_deref()
    }

    /// `account` is a DID or a handle.
    pub fn uri(&self, account: &impl fmt::Display) -> String {
        format!("at://{account}/{}/{}", self.collection(), self.key)
    }

    pub fn is_same_as(&self, stored: &Value) -> bool {
        data_model::is_same(self.value(), stored)
    }

    /// Returns the record with a usage added, if it has a window and no usage yet.
    pub fn sealed(&self) -> Option<Self> {
        let until = self.content.usage_until.filter(|_| self.value().get(USAGE).is_none())?;
        let until = until.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        let mut sealed = self.clone();
        sealed.content.value[USAGE] = json!({"until": until});
        Some(sealed)
    }
}

impl fmt::Display for RepoRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match teal::summary(self.value()) {
            Some(play) => play.fmt(formatter),
            None => write!(formatter, "a record for {}", self.collection()),
        }
    }
}
