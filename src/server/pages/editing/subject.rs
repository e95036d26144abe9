//! What somebody has chosen to correct, and the corrections that their changes to it call for.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::catalog::{EntityId, Kind, Rules, first_artist, fold_name};
use crate::model::{Conditions, Correction, Edits, Play, Spelling};
use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::link::{Link, Parameters};
use crate::server::pages::reply::{PageResult, bad_request, not_found};
use crate::store::Entity;
use crate::words::{Count, noun};

pub const MAX_LISTENS: usize = 200;
const MAX_CORRECTIONS_AT_ONCE: usize = 100;

pub enum Subject {
    Entity(Entity, Vec<Spelling>),
    Listens(Vec<Play>),
    /// By its label.
    Sender(String),
}

/// A name that can be changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Title,
    Artist,
    Album,
    AlbumArtist,
}

impl Field {
    pub fn parameter(self) -> &'static str {
        match self {
            Self::Title => "set_title",
            Self::Artist => "set_artist",
            Self::Album => "set_album",
            Self::AlbumArtist => "set_album_artist",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Title => "Title",
            Self::Artist => "Artist",
            Self::Album => "Album",
            Self::AlbumArtist => "Album artist",
        }
    }

    pub fn of_edits(self, edits: &mut Edits) -> &mut Option<String> {
        match self {
            Self::Title => &mut edits.title,
            Self::Artist => &mut edits.artist,
            Self::Album => &mut edits.album,
            Self::AlbumArtist => &mut edits.album_artist,
        }
    }

    fn of_play(self, Play { track, .. }: &Play) -> Option<&String> {
        match self {
            Self::Title => Some(&track.title),
            Self::Artist => Some(&track.artist),
            Self::Album => track.album.as_ref(),
            Self::AlbumArtist => track.details.album_artist.as_ref(),
        }
    }
}

impl Subject {
    pub async fn load(app: &App, session: &Session, asked: &Parameters) -> PageResult<Self> {
        let (store, account) = (&app.store, session.account.id);
        let gone =
            || not_found("that is no longer in your history; it may have been corrected already");
        for kind in Kind::ALL {
            if let Some(id) = asked.get(noun(kind)) {
                let id: EntityId = id.parse().map_err(|_| gone())?;
                let entity = store.entity(account, kind, id).await?.ok_or_else(gone)?;
                let spellings = store.spellings_of(account, &entity).await?;
                return Ok(Self::Entity(entity, spellings));
            }
        }
        if let Some(label) = asked.get("sender") {
            return Ok(Self::Sender(label.to_owned()));
        }
        let ids: Vec<Uuid> = asked.all("listen").filter_map(|id| id.parse().ok()).collect();
        if !(1..=MAX_LISTENS).contains(&ids.len()) {
            return Err(bad_request(format!(
                "first tick the listens, up to {MAX_LISTENS} of them"
            )));
        }
        let listens = store.listens_with_ids(account, &ids).await?;
        if listens.is_empty() { Err(gone()) } else { Ok(Self::Listens(listens)) }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Entity(Entity { kind, name, .. }, _) => format!("the {} “{name}”", noun(*kind)),
            Self::Listens(listens) => Count::from(listens.len()).of("listen"),
            Self::Sender(label) => format!("what “{label}” sends"),
        }
    }

    /// The names that can be changed, as they are now. One that the listens differ in is empty.
    pub fn fields(&self) -> Vec<(Field, String)> {
        match self {
            Self::Entity(Entity { kind, name, artist, .. }, spellings) => {
                let (name, artist) = (name.clone(), artist.clone().unwrap_or_default());
                let first = spellings.first().map(first_artist).filter(|it| artist.contains(it));
                match kind {
                    Kind::Artists => vec![(Field::Artist, name)],
                    Kind::Albums => vec![(Field::Album, name), (Field::AlbumArtist, artist)],
                    Kind::Tracks => vec![
                        (Field::Title, name),
                        (Field::Artist, first.unwrap_or(&artist).to_owned()),
                        (Field::Album, String::new()),
                    ],
                }
            }
            Self::Listens(listens) => {
                let shared = |field: Field| {
                    let first = field.of_play(&listens[0]);
                    first.filter(|_| listens.iter().all(|it| field.of_play(it) == first)).cloned()
                };
                let fields = [Field::Title, Field::Artist, Field::Album, Field::AlbumArtist];
                fields.map(|field| (field, shared(field).unwrap_or_default())).into()
            }
            Self::Sender(_) => Vec::new(),
        }
    }

    /// With `everywhere`, a change to one listen is made to every listen that has the same mistake.
    pub async fn corrections(
        &self,
        app: &App,
        session: &Session,
        set: Edits,
        everywhere: bool,
    ) -> PageResult<Vec<Correction>> {
        let only = |r#match| vec![Correction { r#match, set: set.clone() }];
        let corrections = match self {
            Self::Sender(label) => {
                only(Conditions { sender: Some(label.clone()), ..Conditions::default() })
            }
            Self::Listens(listens) if everywhere && !set.hidden => wherever_alike(&listens[0], set),
            Self::Listens(listens) => {
                let ids: Vec<_> = listens.iter().map(|listen| listen.id).collect();
                let ids = Some(app.store.plays_of_listens(session.account.id, &ids).await?);
                only(Conditions { ids, ..Conditions::default() })
            }
            Self::Entity(Entity { kind: Kind::Artists, name, .. }, _) => {
                only(Conditions { artist: Some(name.clone()), ..Conditions::default() })
            }
            Self::Entity(entity, spellings) => {
                of_a_work(app, session, entity, spellings, &set).await?
            }
        };
        if corrections.len() > MAX_CORRECTIONS_AT_ONCE {
            return Err(bad_request(
                "this has too many spellings to correct at once; choose listens in the history",
            ));
        }
        Ok(corrections)
    }

    /// The page that an entity has after these corrections, since its id follows its names.
    pub fn page_after(&self, session: &Session, corrections: &[Correction]) -> Option<Link> {
        let Self::Entity(entity, spellings) = self else { return None };
        let set = &corrections.first()?.set;
        if set.hidden {
            return Some(session.link("corrections"));
        }
        let id = match entity.kind {
            Kind::Artists => {
                EntityId::of_artist(set.artists.iter().flatten().chain(&set.artist).next()?)
            }
            kind => Rules::of_names(corrections)
                .respell(spellings.first()?.clone())
                .id_of(kind, session.account.group_editions)?,
        };
        Some(session.entity_link(entity.kind, id))
    }
}

/// The artist comes last, since the others are matched by the artist's present name.
fn wherever_alike(Play { track, .. }: &Play, set: Edits) -> Vec<Correction> {
    let by_artist = Conditions { artist: Some(track.artist.clone()), ..Conditions::default() };
    let of_title = Conditions { title: Some(track.title.clone()), ..by_artist.clone() };
    let on_album = match &track.album {
        Some(album) => Conditions { album: Some(album.clone()), ..by_artist.clone() },
        None => of_title.clone(),
    };
    let Edits { title, artist, album, album_artist, .. } = set;
    let all = [
        (on_album, Edits { album, album_artist, ..Edits::default() }),
        (of_title, Edits { title, ..Edits::default() }),
        (by_artist, Edits { artist, ..Edits::default() }),
    ];
    let needed = all.into_iter().filter(|(_, set)| *set != Edits::default());
    needed.map(|(r#match, set)| Correction { r#match, set }).collect()
}

/// A correction names text, and an album or a track may be spelt in several ways: with an edition or
/// a guest, or under each artist of a compilation. Each needs its own, and keeps what it adds to the name.
async fn of_a_work(
    app: &App,
    session: &Session,
    entity: &Entity,
    spellings: &[Spelling],
    set: &Edits,
) -> PageResult<Vec<Correction>> {
    let is_album = entity.kind == Kind::Albums;
    let mut variants = BTreeMap::<String, (&str, BTreeMap<String, &str>)>::new();
    for spelling in spellings {
        let text = spelling.album.as_deref().filter(|_| is_album).unwrap_or(&spelling.title);
        let (_, artists) = variants.entry(fold_name(text)).or_insert((text, BTreeMap::new()));
        artists.insert(fold_name(first_artist(spelling)), first_artist(spelling));
    }
    let mut corrections = Vec::new();
    for (text, artists) in variants.into_values() {
        let (mut named, mut set) = (Conditions::default(), set.clone());
        let (old, new) = match is_album {
            true => (&mut named.album, &mut set.album),
            false => (&mut named.title, &mut set.title),
        };
        *old = Some(text.to_owned());
        if let Some(name) = new.take() {
            *new = renamed(text, &entity.name, name);
        }
        if set == Edits::default() {
            continue;
        }
        if artists.len() > 1
            && !app.store.matches_others(session.account.id, &named, entity).await?
        {
            corrections.push(Correction { r#match: named, set });
            continue;
        }
        corrections.extend(artists.into_values().map(|artist| Correction {
            r#match: Conditions { artist: Some(artist.to_owned()), ..named.clone() },
            set: set.clone(),
        }));
    }
    Ok(corrections)
}

/// What one spelling becomes when the name that is shown gets replaced. One that already has the
/// new name is left, or it would be renamed again after the others had been given that name.
fn renamed(spelling: &str, shown: &str, new: String) -> Option<String> {
    if fold_name(spelling) == fold_name(shown) {
        return Some(new);
    }
    if fold_name(spelling).starts_with(&fold_name(&new))
        && !fold_name(shown).starts_with(&fold_name(&new))
    {
        return None;
    }
    let suffix = spelling.strip_prefix(shown).filter(|it| it.starts_with([' ', ':']));
    Some(new + suffix.unwrap_or_default())
}
