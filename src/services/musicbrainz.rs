//! Searching MusicBrainz for an album, and where the Cover Art Archive has its front.
//!
//! A hit's score is only relative to the other hits, so it is ignored and the names are compared.

use serde::Deserialize;
use url::Url;
use uuid::Uuid;

use crate::catalog::{fold_name, without_edition};

pub const MUSICBRAINZ_URL: &str = "https://musicbrainz.org";
pub const COVER_ART_ARCHIVE_URL: &str = "https://coverartarchive.org";

/// MusicBrainz gives no more on one page.
const MAX_HITS: &str = "100";

/// A longer name is no real one, and would make a URL that servers refuse.
const MAX_NAME_CHARS: usize = 250;

/// Unrelated albums share these folded names, so even a lone hit would prove nothing.
const PLACEHOLDER_ARTISTS: [&str; 6] =
    ["various artists", "various", "va", "unknown artist", "unknown", "[unknown]"];
const PLACEHOLDER_ALBUMS: [&str; 3] = ["unknown album", "[unknown album]", "[untitled]"];

/// Apple Music puts the type after the name, where MusicBrainz has a field for it.
const TYPE_SUFFIXES: [(&str, &str); 2] = [(" - Single", "Single"), (" - EP", "EP")];

/// What the Cover Art Archive can be asked for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mbid {
    Release(Uuid),
    ReleaseGroup(Uuid),
}

impl Mbid {
    pub fn front_url(self, archive: &Url) -> Url {
        let (kind, id) = match self {
            Self::Release(id) => ("release", id),
            Self::ReleaseGroup(id) => ("release-group", id),
        };
        under(archive, &format!("{kind}/{id}/front-500"))
    }
}

fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

pub struct AlbumSearch<'a> {
    artist: &'a str,
    title: &'a str,
    primary_type: Option<&'static str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Reply {
    #[serde(default)]
    count: usize,
    release_groups: Vec<ReleaseGroup>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ReleaseGroup {
    id: Uuid,
    title: String,
    primary_type: Option<String>,
    secondary_types: Option<Vec<String>>,
    #[serde(default)]
    artist_credit: Vec<Credit>,
}

#[derive(Deserialize)]
struct Credit {
    /// The name on the sleeve, which can differ from the artist's own.
    name: Option<String>,
    joinphrase: Option<String>,
    artist: Artist,
}

#[derive(Deserialize)]
struct Artist {
    id: Uuid,
    name: String,
}

impl<'a> AlbumSearch<'a> {
    /// `None` if the names cannot identify an album.
    pub fn new(artist: &'a str, album: &'a str) -> Option<Self> {
        let typed = TYPE_SUFFIXES
            .iter()
            .find_map(|(suffix, kind)| Some((album.strip_suffix(suffix)?, Some(*kind))));
        let (title, primary_type) = typed.unwrap_or((album, None));
        let identifies = |name: &str, placeholders: &[&str]| {
            let folded = fold_name(name);
            (1..=MAX_NAME_CHARS).contains(&folded.chars().count())
                && !placeholders.contains(&&*folded)
        };
        (identifies(artist, &PLACEHOLDER_ARTISTS) && identifies(title, &PLACEHOLDER_ALBUMS))
            .then_some(Self { artist, title, primary_type })
    }

    pub fn url(&self, musicbrainz: &Url) -> Url {
        // Folding changes some letters, so a name with no edition is sent as it is.
        let plain = plain_title(self.title);
        let title = if plain == fold_name(self.title) { self.title } else { &plain };
        let (title, artist) = (phrase(title), phrase(self.artist));
        let mut url = under(musicbrainz, "ws/2/release-group");
        url.query_pairs_mut()
            .append_pair("query", &format!("releasegroup:{title} AND artist:{artist}"))
            .append_pair("limit", MAX_HITS)
            .append_pair("fmt", "json");
        url
    }

    /// The one release group in the reply that is this album. Any doubt gives `None`.
    pub fn only_match(&self, reply: &[u8]) -> serde_json::Result<Option<Mbid>> {
        let Reply { count, release_groups: mut hits } = serde_json::from_slice(reply)?;
        // A namesake may be on a later page.
        if count > hits.len() {
            return Ok(None);
        }
        let (artist, title) = (fold_name(self.artist), fold_name(self.title));
        hits.retain(|hit| {
            plain_title(&hit.title) == plain_title(self.title)
                && hit.is_by(&artist)
                && self.primary_type.is_none_or(|kind| hit.primary_type.as_deref() == Some(kind))
        });
        // Two artists of one name each have such an album.
        if hits.windows(2).any(|pair| pair[0].first_artist() != pair[1].first_artist()) {
            return Ok(None);
        }
        // An album often shares its name with a single, a live recording or a set of remixes.
        prefer(&mut hits, ReleaseGroup::is_studio_album);
        prefer(&mut hits, |hit| fold_name(&hit.title) == title);
        Ok(match &hits[..] {
            [only] => Some(Mbid::ReleaseGroup(only.id)),
            _ => None,
        })
    }
}

fn plain_title(title: &str) -> String {
    without_edition(&fold_name(title)).into_owned()
}

fn prefer(hits: &mut Vec<ReleaseGroup>, is_better: impl Fn(&ReleaseGroup) -> bool) {
    if hits.iter().any(&is_better) {
        hits.retain(is_better);
    }
}

/// Inside a quoted phrase, Lucene gives meaning only to the backslash and the quote.
fn phrase(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

impl ReleaseGroup {
    /// An album's artist is either the whole credit or, for want of one, the first artist in it.
    fn is_by(&self, folded_artist: &str) -> bool {
        let Some(first) = self.artist_credit.first() else { return false };
        let parts = self.artist_credit.iter().flat_map(|credit| {
            [credit.credited_name(), credit.joinphrase.as_deref().unwrap_or_default()]
        });
        [&parts.collect::<String>(), first.credited_name(), &first.artist.name]
            .iter()
            .any(|name| fold_name(name) == folded_artist)
    }

    fn first_artist(&self) -> Option<Uuid> {
        self.artist_credit.first().map(|credit| credit.artist.id)
    }

    fn is_studio_album(&self) -> bool {
        self.primary_type.as_deref() == Some("Album")
            && self.secondary_types.as_ref().is_none_or(Vec::is_empty)
    }
}

impl Credit {
    fn credited_name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.artist.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn credit(id: u128, name: &str, joinphrase: &str) -> Value {
        json!({"name": name, "joinphrase": joinphrase, "artist": {"id": Uuid::from_u128(id), "name": name}})
    }

    fn hit(title: &str, primary_type: &str, credits: &[Value]) -> Value {
        json!({"score": 100, "title": title, "primary-type": primary_type, "artist-credit": credits})
    }

    fn by_ana(title: &str, primary_type: &str) -> Value {
        hit(title, primary_type, &[credit(1, "Ana", "")])
    }

    /// Returns the position of the hit that is taken.
    fn taken(artist: &str, album: &str, hits: &[Value]) -> Option<usize> {
        let id = |position| Uuid::from_u128(position as u128);
        let mut hits = hits.to_vec();
        (0..hits.len()).for_each(|position| hits[position]["id"] = json!(id(position)));
        let reply = json!({"count": hits.len(), "release-groups": hits}).to_string();
        let found = AlbumSearch::new(artist, album)?.only_match(reply.as_bytes()).unwrap()?;
        (0..hits.len()).find(|position| found == Mbid::ReleaseGroup(id(*position)))
    }

    #[test]
    fn both_names_must_match_whatever_the_score() {
        let hits = [
            by_ana("Ports of Call", "Album"),
            hit("Ports", "Album", &[credit(2, "Ana Lee", "")]),
            by_ana("PORTS", "Album"),
        ];
        assert_eq!(taken("ana", "Ports (2011 Remaster)", &hits), Some(2));
        assert_eq!(taken("Ana", "Ports", &hits[..2]), None);
        assert_eq!(taken("Ana", "Ports (Live)", &hits), None);
        assert_eq!(taken("Aná", "Ports", &hits), None);
    }

    #[test]
    fn the_artist_is_the_whole_credit_or_its_first_name() {
        let duet = [hit("Ports", "Album", &[credit(1, "Ana", " & "), credit(2, "Bo", "")])];
        assert_eq!(taken("Ana & Bo", "Ports", &duet), Some(0));
        assert_eq!(taken("Ana", "Ports", &duet), Some(0));
        assert_eq!(taken("Bo", "Ports", &duet), None);
    }

    #[test]
    fn a_name_means_the_album_unless_it_says_single() {
        let hits = [by_ana("Ports", "Single"), by_ana("Ports", "Album")];
        assert_eq!(taken("Ana", "Ports", &hits), Some(1));
        assert_eq!(taken("Ana", "Ports - Single", &hits), Some(0));
        assert_eq!(taken("Ana", "Ports - EP", &hits), None);
    }

    #[test]
    fn any_doubt_means_no_match() {
        let album = by_ana("Ports", "Album");
        assert_eq!(taken("Ana", "Ports", &[album.clone(), album.clone()]), None);
        let namesake = hit("Ports", "EP", &[credit(2, "Ana", "")]);
        assert_eq!(taken("Ana", "Ports", &[album.clone(), namesake]), None);
        let compilation = hit("Summer", "Album", &[credit(3, "Various Artists", "")]);
        assert_eq!(taken("Various Artists", "Summer", &[compilation]), None);

        let mut first_page = json!({"count": 101, "release-groups": [album]});
        first_page["release-groups"][0]["id"] = json!(Uuid::nil());
        let search = AlbumSearch::new("Ana", "Ports").unwrap();
        assert_eq!(search.only_match(first_page.to_string().as_bytes()).unwrap(), None);
        assert!(search.only_match(br#"{"error": "busy"}"#).is_err());
    }
}
