//! The artists, album and track that a listen counts towards.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;
use uuid::Uuid;

use super::editions::without_edition;
use super::featuring::without_guests;
use super::fold::fold_name;
use super::names::{Names, credited};
use crate::model::hash;

// The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Artists = 0,
    Albums = 1,
    Tracks = 2,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Artists, Self::Albums, Self::Tracks];
}

/// The id of an artist, album or track. It derives from the folded names, so a rebuild keeps it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, example = "5f3c9a5261d74b0e")]
pub struct EntityId(pub i64);

/// How a listen names one of the things that it counts towards.
#[derive(Debug)]
pub struct Mention<'a> {
    pub kind: Kind,
    pub id: EntityId,
    pub name: &'a str,
    /// For an album or a track.
    pub artist: Option<&'a str>,
    /// An album's release id and release-group id.
    pub releases: [Option<Uuid>; 2],
}

impl Names {
    /// Each artist credited, the album if there is one, and the track.
    pub fn mentions(&self, group_editions: bool) -> Vec<Mention<'_>> {
        let spelling = &self.spelling;
        let mention =
            |kind, id, name, artist| Mention { kind, id, name, artist, releases: [None; 2] };
        let mut seen = HashSet::new();
        let mut mentions: Vec<_> = credited(spelling)
            .map(|name| mention(Kind::Artists, EntityId::of_artist(name), name, None))
            .filter(|artist| seen.insert(artist.id))
            .collect();
        let first_artist = mentions[0].name;
        if let Some(album) = &spelling.album {
            let artist = spelling.album_artist.as_deref().unwrap_or(first_artist);
            let id = EntityId::of_work("album", artist, fold_name(album), group_editions);
            // Some taggers write zeros for an unknown id, which must not join every such album.
            let releases = [spelling.release_mbid, spelling.release_group_mbid]
                .map(|id| id.filter(|id| !id.is_nil()));
            mentions.push(Mention { releases, ..mention(Kind::Albums, id, album, Some(artist)) });
        }
        let title = without_guests(&fold_name(&spelling.title));
        let id = EntityId::of_work("track", first_artist, title, group_editions);
        mentions.push(mention(Kind::Tracks, id, &spelling.title, Some(&spelling.artist)));
        mentions
    }

    /// The album by its name and artist alone. Release ids may make it part of another.
    pub fn album_id(&self, group_editions: bool) -> Option<EntityId> {
        self.id_of(Kind::Albums, group_editions)
    }

    /// Of several artists, the first.
    pub fn id_of(&self, kind: Kind, group_editions: bool) -> Option<EntityId> {
        let mut mentions = self.mentions(group_editions).into_iter();
        mentions.find(|mention| mention.kind == kind).map(|mention| mention.id)
    }
}

impl EntityId {
    pub fn of_artist(name: &str) -> Self {
        Self(hash("artist", [fold_name(name)]))
    }

    fn of_work(kind: &str, artist: &str, folded_name: String, group_editions: bool) -> Self {
        let name =
            if group_editions { without_edition(&folded_name) } else { (&folded_name).into() };
        Self(hash(kind, [&fold_name(artist), &*name]))
    }
}

impl From<i64> for EntityId {
    fn from(number: i64) -> Self {
        Self(number)
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl Serialize for EntityId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for EntityId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        number.map(|it| Self(it.cast_signed())).ok_or("must be an id as the top lists give it")
    }
}

impl TryFrom<String> for EntityId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
