//! Tracks and listens as rows: each name with its link, and a cover.

use std::collections::HashSet;

use chrono::DateTime;
use chrono_tz::Tz;
use unicode_segmentation::UnicodeSegmentation;
use uuid::Uuid;

use crate::card::Cover;
use crate::catalog::{EntityId, Kind, Names, artist_pieces};
use crate::model::{Period, Play, Span, Spelling, Track};
use crate::server::App;
use crate::server::card::covers::{CoversAs, covers_of};
use crate::server::pages::link::Link;
use crate::server::pages::reply::PageResult;
use crate::server::pages::viewer::Viewer;

/// The style sheet has this many colours for a missing cover.
const HUES: i64 = 12;

/// It has no link if nothing of that name has been heard, as with "Various Artists".
pub struct Name {
    pub text: String,
    pub link: Option<Link>,
}

pub struct Covers {
    pub small: Link,
    /// Only an album's own cover has it, and a play's artwork does not.
    pub large: Option<Link>,
}

pub struct Picture {
    pub covers: Option<Covers>,
    /// Without a cover, a tile of this colour shows the name's first letter.
    pub hue: i64,
    pub initial: String,
}

pub struct Song {
    pub title: Name,
    /// The artist's text, in pieces.
    pub artists: Vec<Name>,
    pub album: Option<Name>,
    pub picture: Picture,
    pub is_loved: bool,
}

pub struct Listen {
    pub id: Uuid,
    pub at: DateTime<Tz>,
    pub song: Song,
}

/// Makes names into links, for the entities that have a page.
pub(super) struct Linker<'a> {
    viewer: &'a Viewer,
    heard: HashSet<EntityId>,
}

impl<'a> Linker<'a> {
    pub(super) async fn load(
        app: &App,
        viewer: &'a Viewer,
        ids: Vec<EntityId>,
    ) -> PageResult<Self> {
        let before =
            if viewer.signed_in.is_some() { Span::ALL } else { viewer.span(Period::All) }.end;
        Ok(Self { viewer, heard: app.store.heard_entities(viewer.account.id, &ids, before).await? })
    }

    pub(super) fn name(&self, kind: Kind, text: &str, id: Option<EntityId>) -> Name {
        let link =
            id.filter(|id| self.heard.contains(id)).map(|id| self.viewer.entity_link(kind, id));
        Name { text: text.to_owned(), link }
    }

    pub(super) fn artists(&self, spelling: &Spelling) -> Vec<Name> {
        let pieces = artist_pieces(spelling).into_iter();
        pieces.map(|(text, id)| self.name(Kind::Artists, text, id)).collect()
    }
}

impl Picture {
    pub fn is_of_album(&self) -> bool {
        self.covers.as_ref().is_some_and(|covers| covers.large.is_some())
    }

    pub(super) fn new(covers: Option<Covers>, id: Option<EntityId>, name: &str) -> Self {
        let first = name.graphemes(true).find(|it| it.starts_with(char::is_alphanumeric));
        let hue = id.map_or(0, |id| id.0.rem_euclid(HUES));
        Self { covers, hue, initial: first.unwrap_or("♪").to_uppercase() }
    }
}

pub(super) async fn cover_links(
    app: &App,
    viewer: &Viewer,
    tracks: &[&Track],
) -> PageResult<Vec<Option<Covers>>> {
    // A crawler would otherwise have the server fetch a whole history's artwork.
    let is_fetched = viewer.signed_in.is_some() || viewer.is_on("home") || viewer.is_on("review");
    let covers_as = if is_fetched { CoversAs::Links } else { CoversAs::KeptLinks };
    let links = |cover: Cover| Covers {
        small: viewer.link(&cover.path),
        large: cover.large_path.map(|path| viewer.link(&path)),
    };
    let covers = covers_of(app, &viewer.account, tracks, covers_as).await?;
    Ok(covers.into_iter().map(|cover| cover.map(links)).collect())
}

pub async fn songs(app: &App, viewer: &Viewer, tracks: Vec<Track>) -> PageResult<Vec<Song>> {
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    let group_editions = viewer.account.group_editions;
    let names: Vec<_> = tracks.iter().map(Names::of).collect();
    let mentions: Vec<_> = names.iter().map(|names| names.mentions(group_editions)).collect();
    let linker =
        Linker::load(app, viewer, mentions.iter().flatten().map(|it| it.id).collect()).await?;
    let covers = cover_links(app, viewer, &Vec::from_iter(&tracks)).await?;
    let loves = app.store.loves(&viewer.account).await?;
    let rows = names.iter().zip(&mentions).zip(covers).zip(&tracks);
    let songs = rows.map(|(((names, mentions), covers), track)| {
        let id_of = |kind| mentions.iter().find(|it| it.kind == kind).map(|it| it.id);
        let (Spelling { title, album, .. }, album_id) = (&names.spelling, id_of(Kind::Albums));
        Song {
            title: linker.name(Kind::Tracks, title, id_of(Kind::Tracks)),
            artists: linker.artists(&names.spelling),
            album: album.as_ref().map(|album| linker.name(Kind::Albums, album, album_id)),
            picture: Picture::new(
                covers,
                album_id.or(id_of(Kind::Tracks)),
                album.as_ref().unwrap_or(title),
            ),
            is_loved: viewer.sees_history() && loves.has(track),
        }
    });
    Ok(songs.collect())
}

pub async fn listens(app: &App, viewer: &Viewer, plays: Vec<Play>) -> PageResult<Vec<Listen>> {
    let (places, tracks): (Vec<_>, Vec<_>) =
        plays.into_iter().map(|play| ((play.id, play.seen_at), play.track)).unzip();
    let listens = places.into_iter().zip(songs(app, viewer, tracks).await?);
    let time_zone = viewer.time_zone();
    Ok(listens
        .map(|((id, at), song)| Listen { id, at: at.with_timezone(&time_zone), song })
        .collect())
}
