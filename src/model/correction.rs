//! A correction: the plays that match get something set. It names text, so it outlives a rebuild.

use chrono::{DateTime, Utc};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::check::{Checked, Fault};
use super::details::Details;
use super::text::{MAX_TEXT_CHARS, tidy};

const MAX_IDS: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Correction {
    pub r#match: Conditions,
    pub set: Edits,
}

/// All that are given must hold. Names are compared whatever their case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Conditions {
    /// The artist's whole text, or one artist credited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artist: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub album: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A token's label, or an import's source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sender: Option<String>,
    #[serde(default, deserialize_with = "time", skip_serializing_if = "Option::is_none")]
    pub from: Option<DateTime<Utc>>,
    /// Exclusive.
    #[serde(default, deserialize_with = "time", skip_serializing_if = "Option::is_none")]
    pub to: Option<DateTime<Utc>>,
    /// Of up to 1,000 plays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<Uuid>>,
}

/// Any of the names, or else `hidden`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artist: Option<String>,
    /// Each artist to credit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artists: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub album: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub album_artist: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

/// A correction that has been made. They apply in the order of `created_at`.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct StoredCorrection {
    pub id: Uuid,
    #[serde(flatten)]
    pub correction: Correction,
    pub created_at: DateTime<Utc>,
}

impl Correction {
    pub fn check(mut self) -> Result<Checked<Self>, Fault> {
        let Self { r#match: conditions, set } = &mut self;
        let names = [
            ("match.artist", &mut conditions.artist),
            ("match.album", &mut conditions.album),
            ("match.title", &mut conditions.title),
            ("match.sender", &mut conditions.sender),
            ("set.artist", &mut set.artist),
            ("set.album", &mut set.album),
            ("set.album_artist", &mut set.album_artist),
            ("set.title", &mut set.title),
        ];
        for (field, name) in names {
            name.iter_mut().try_for_each(|name| tidy_name(field, name))?;
        }
        set.artists.iter_mut().flatten().try_for_each(|name| tidy_name("set.artists", name))?;
        conditions.check()?;
        set.check()?;
        Ok(Checked(self))
    }
}

impl Conditions {
    fn check(&self) -> Result<(), Fault> {
        if *self == Self::default() {
            let problem = "needs at least one of artist, album, title, sender, from, to and ids";
            return Err(Fault::new("match", problem));
        }
        if self.ids.as_ref().is_some_and(|ids| !(1..=MAX_IDS).contains(&ids.len())) {
            return Err(Fault::new("match.ids", format!("must list 1 to {MAX_IDS} plays")));
        }
        match self.from.zip(self.to) {
            Some((from, to)) if from >= to => {
                let problem =
                    "must be after from, since it is not included; for one day, give the next";
                Err(Fault::new("match.to", problem))
            }
            _ => Ok(()),
        }
    }
}

impl Edits {
    /// Such a correction overrules the release ids.
    pub fn sets_album(&self) -> bool {
        self.album.is_some() || self.album_artist.is_some()
    }

    fn check(&self) -> Result<(), Fault> {
        if self.artists.as_deref().is_some_and(|names| !Details::can_credit(names)) {
            let (names, characters) = (Details::MAX_ARTISTS, MAX_TEXT_CHARS);
            let problem =
                format!("must list 1 to {names} names, of {characters} characters in all");
            return Err(Fault::new("set.artists", problem));
        }
        let sets_a_name = *self != Self { hidden: self.hidden, ..Self::default() };
        let problem = match (sets_a_name, self.hidden) {
            (true, true) => "can either hide plays or rename them, not both",
            (false, false) => {
                "needs at least one of artist, artists, album, album_artist and title, or else hidden"
            }
            _ => return Ok(()),
        };
        Err(Fault::new("set", problem))
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<DateTime<Utc>>, D::Error> {
    let time = Option::<String>::deserialize(deserializer)?.map(|text| text.parse()).transpose();
    time.map_err(|_| D::Error::custom("must be a time such as 2025-11-03T18:00:00Z"))
}

fn tidy_name(field: &'static str, name: &mut String) -> Result<(), Fault> {
    *name = tidy(std::mem::take(name));
    match name.chars().count() as u64 {
        0 => Err(Fault::new(field, "must not be empty")),
        1..=MAX_TEXT_CHARS => Ok(()),
        _ => Err(Fault::new(field, format!("must be at most {MAX_TEXT_CHARS} characters"))),
    }
}
