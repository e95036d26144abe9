//! The naive model's second half: names, a listen's text, and what is counted in a period.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, SecondsFormat, Utc};
use chrono_tz::Tz;
use serde_json::{Value, json};
use uuid::Uuid;

use super::model::{Model, Report};
use super::support::*;

pub fn fold(name: &str) -> String {
    name.to_lowercase().replace('’', "'")
}

pub fn without_edition(name: &str) -> &str {
    name.trim_end_matches(" - 2011 Remaster").trim_end_matches(" (Deluxe Edition)")
}

pub fn without_guest(title: &str) -> &str {
    title.split(" (feat. ").next().unwrap()
}

pub fn credits(play: &Play) -> Vec<String> {
    let guest = play.title.split_once(" (feat. ").map(|(_, rest)| rest.trim_end_matches(')'));
    let written = play.artist.split(" feat. ").chain(guest).map(str::to_owned);
    let (mut names, mut seen) = (play.artists.clone().unwrap_or(written.collect()), Vec::new());
    names.retain(|name| {
        seen.push(fold(name));
        !seen[..seen.len() - 1].contains(&fold(name))
    });
    names
}

pub struct Listen {
    pub id: Uuid,
    /// This is its leading play, with the gaps filled.
    pub play: Play,
    pub reports: Vec<Report>,
}

impl Listen {
    pub fn of(mut reports: Vec<Report>) -> Option<Self> {
        if reports.iter().any(|report| report.is_deleted || report.is_hidden) {
            return None;
        }
        reports.sort_by_key(|it| (it.play.sender == CsvFile, it.play.at, it.ids[0]));
        let (lead, plays) = (&reports[0], || reports.iter().map(|report| &report.play));
        let mut play = lead.play.clone();
        play.seconds = plays().filter(|it| it.sender != SpotifyFile).find_map(|it| it.seconds);
        if !lead.is_artist_set {
            play.artists = plays().find_map(|it| it.artists.clone());
        }
        let album = |play: &Play| play.album.as_deref().map(fold);
        let donors: Vec<_> = match lead.is_album_set {
            true => vec![&lead.play],
            false => plays().filter(|it| album(it) == plays().find_map(album)).collect(),
        };
        play.album = donors.iter().find_map(|it| it.album.clone());
        play.album_artist = donors.iter().find_map(|it| it.album_artist.clone());
        play.release = donors.iter().find_map(|it| it.release);
        play.release_group = donors.iter().find_map(|it| it.release_group);
        Some(Self { id: lead.ids[0], play, reports })
    }

    /// The listen in the form that `described` gives to the server's.
    pub fn described(&self) -> String {
        let Play { at, artist, title, album, seconds, .. } = &self.play;
        described(&json!({
            "id": self.id, "seen_at": at, "artist": artist, "title": title, "album": album,
            "duration_ms": seconds.map(|seconds| seconds * 1000),
        }))
    }
}

pub fn described(listen: &Value) -> String {
    let fields = ["artist", "title", "album", "duration_ms", "id"].map(|it| listen[it].to_string());
    format!("{} {}", seen_at(listen), fields.join(" "))
}

#[derive(Clone, Debug)]
pub enum Period {
    All,
    /// It holds the times that this format spells as it spells the given one.
    Calendar(&'static str, DateTime<Utc>),
    Between(DateTime<Utc>, DateTime<Utc>),
}

impl Period {
    pub fn query(&self, zone: Tz) -> String {
        let spelt = |time: &DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        match self {
            Self::All => "period=all".into(),
            Self::Calendar(format, at) => {
                format!("period={}", at.with_timezone(&zone).format(format))
            }
            Self::Between(from, to) => format!("from={}&to={}", spelt(from), spelt(to)),
        }
    }

    pub fn holds(&self, at: DateTime<Utc>, zone: Tz) -> bool {
        match self {
            Self::All => true,
            Self::Calendar(format, _) => Self::Calendar(format, at).query(zone) == self.query(zone),
            Self::Between(from, to) => (*from..*to).contains(&at),
        }
    }
}

/// One listen's count for an artist, an album or a track.
struct Mention {
    at: DateTime<Utc>,
    /// Mentions that share a key count together.
    keys: BTreeSet<String>,
    spelling: (String, Option<String>),
}

pub struct Counted {
    /// The row is spelt as `ranked` spells the server's.
    pub row: String,
    pub is_new: bool,
    pub has_other_names: bool,
}

impl Model {
    fn mentions(&self, kind: &str, play: &Play) -> Vec<Mention> {
        let mention = |keys: Vec<String>, name: &String, artist: Option<&String>| Mention {
            at: play.at,
            keys: keys.into_iter().collect(),
            spelling: (name.clone(), artist.cloned()),
        };
        let key = |name: &str, artist: &str| {
            let name = if self.editions_apart { name } else { without_edition(name) };
            fold(&format!("{name} by {artist}"))
        };
        let credits = credits(play);
        match (kind, &play.album) {
            ("artists", _) => credits.iter().map(|it| mention(vec![fold(it)], it, None)).collect(),
            ("tracks", _) => {
                let key = key(without_guest(&play.title), &credits[0]);
                vec![mention(vec![key], &play.title, Some(&play.artist))]
            }
            (_, Some(album)) => {
                let artist = play.album_artist.as_ref().unwrap_or(&credits[0]);
                let ids = play.release.iter().chain(&play.release_group).map(Uuid::to_string);
                vec![mention(ids.chain([key(album, artist)]).collect(), album, Some(artist))]
            }
            (_, None) => Vec::new(),
        }
    }

    pub fn top(&self, listens: &[Listen], kind: &str, period: &Period) -> Vec<Counted> {
        let mut groups: Vec<Vec<Mention>> = Vec::new();
        for new in listens.iter().flat_map(|listen| self.mentions(kind, &listen.play)) {
            let shares = |old: &Mention| !old.keys.is_disjoint(&new.keys);
            let mut group =
                Vec::from_iter(groups.extract_if(.., |it| it.iter().any(shares)).flatten());
            group.push(new);
            groups.push(group);
        }
        let mut top = Vec::new();
        for group in groups {
            let mut spellings = BTreeMap::<_, usize>::new();
            group.iter().for_each(|it| *spellings.entry(&it.spelling).or_default() += 1);
            let (name, artist) = spellings.iter().min_by_key(|(_, n)| Reverse(**n)).unwrap().0;
            let plays = group.iter().filter(|it| period.holds(it.at, self.zone)).count();
            let counted = Counted {
                row: ranked(&json!({"name": name, "artist": artist, "plays": plays})),
                is_new: period.holds(group.iter().map(|it| it.at).min().unwrap(), self.zone),
                has_other_names: spellings
                    .keys()
                    .any(|it| without_edition(&it.0) != without_edition(name)),
            };
            let rank = (Reverse(plays), fold(name), artist.as_deref().map(fold));
            top.extend((plays > 0).then_some((rank, counted)));
        }
        top.sort_by_key(|(rank, _)| rank.clone());
        top.into_iter().map(|(_, counted)| counted).collect()
    }
}
