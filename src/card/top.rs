//! The card of a period's top artists, albums or tracks.

use super::content::{Content, Row, Sleeve, Status};
use super::{Cover, Look, printable};
use crate::catalog::{EntityId, Kind};
use crate::model::Period;
use crate::words::{Count, noun};

pub struct TopCard {
    pub kind: Kind,
    /// Such as "March 2025".
    pub period: String,
    pub entries: Vec<TopEntry>,
}

pub struct TopEntry {
    pub id: EntityId,
    pub name: String,
    /// For an album or a track.
    pub artist: Option<String>,
    pub listens: i64,
    pub cover: Option<Cover>,
    /// What its cover is drawn from if it has none, as on the card of recent listens.
    pub album: Option<String>,
}

pub fn name(kind: Kind, period: &str) -> String {
    format!("Top {}s · {period}", noun(kind))
}

impl TopCard {
    pub fn content(&self, look: Look) -> Content<'_> {
        let name = name(self.kind, &self.period);
        if self.entries.is_empty() {
            let title = format!("No {}s to show", noun(self.kind));
            return Content::notice(&name, &title, &self.period, look);
        }
        let rows = (1..=look.rows()).zip(&self.entries).map(|(rank, entry)| Row {
            title: printable(&entry.name),
            artist: entry.artist.as_deref().map(printable),
            album: None,
            link: None,
            cover: entry.cover.as_ref(),
            sleeve: entry.sleeve(),
            status: Status::Ranked { rank, listens: Count(entry.listens) },
        });
        Content { name, rows: rows.collect(), look, has_feed: false }
    }

    /// Each name leads to its public page for the period, in this folder.
    pub fn linked_content(&self, look: Look, folder: &str, period: Period) -> Content<'_> {
        let mut content = self.content(look);
        for (row, entry) in content.rows.iter_mut().zip(&self.entries) {
            row.link = Some(format!("{folder}{}?id={}&period={period}", noun(self.kind), entry.id));
        }
        content
    }
}

impl TopEntry {
    pub(super) fn sleeve(&self) -> Sleeve {
        Sleeve::of(self.album.as_ref().or(self.artist.as_ref()).unwrap_or(&self.name))
    }
}
