//! What any card says, as the templates draw it. They do the escaping.

use sha2::{Digest, Sha256};

use super::look::{Layout, Look};
use super::{Cover, printable};
use crate::words::Count;

pub struct Content<'a> {
    pub(super) name: String,
    /// There is always one.
    pub(super) rows: Vec<Row<'a>>,
    pub look: Look,
    pub(super) has_feed: bool,
}

pub struct Row<'a> {
    pub title: String,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub link: Option<String>,
    pub cover: Option<&'a Cover>,
    pub sleeve: Sleeve,
    pub status: Status,
}

pub enum Status {
    Playing,
    Played {
        age: String,
        datetime: String,
    },
    Ranked {
        rank: u32,
        listens: Count,
    },
    /// The one row of a card that has nothing to show, and says why.
    Notice,
}

/// The generated cover: a record on a sleeve, the same for every track of an album.
#[derive(Clone, Copy)]
pub struct Sleeve {
    pub hue: u32,
    pub second_hue: u32,
    pub saturation: u32,
}

impl Content<'_> {
    pub fn notice(name: &str, title: &str, explanation: &str, mut look: Look) -> Self {
        if look.layout == Layout::Grid {
            look.layout = Layout::Track;
        }
        let row = Row {
            title: title.to_owned(),
            artist: (!explanation.is_empty()).then(|| printable(explanation)),
            album: None,
            link: None,
            cover: None,
            sleeve: Sleeve::GREY,
            status: Status::Notice,
        };
        Self { name: name.to_owned(), rows: vec![row], look, has_feed: false }
    }
}

impl Row<'_> {
    /// The row as a sentence, for a screen reader.
    pub fn spoken(&self) -> String {
        let Self { title, artist, status, .. } = self;
        let by = artist.as_ref().map(|artist| format!(" by {artist}")).unwrap_or_default();
        match status {
            Status::Playing => format!("Now playing: {title}{by}."),
            Status::Played { age, .. } => format!("{title}{by}, {age}."),
            Status::Ranked { rank, listens } => {
                format!("{rank}. {title}{by}, {}.", listens.of("listen"))
            }
            Status::Notice => format!("{title}."),
        }
    }

    /// The second line under a cover in a grid.
    pub fn caption(&self) -> String {
        self.artist.clone().or(self.status.listens()).unwrap_or_default()
    }
}

impl Status {
    pub fn is_notice(&self) -> bool {
        matches!(self, Self::Notice)
    }

    pub fn listens(&self) -> Option<String> {
        if let Self::Ranked { listens, .. } = self { Some(listens.of("listen")) } else { None }
    }
}

impl Sleeve {
    pub const GREY: Self = Self { hue: 240, second_hue: 260, saturation: 6 };

    pub fn of(name: &str) -> Self {
        let digest = Sha256::digest(name);
        let hue = u32::from(digest[0]) * 360 / 256;
        Self { hue, second_hue: hue + 25 + u32::from(digest[1]) % 40, saturation: 64 }
    }
}
