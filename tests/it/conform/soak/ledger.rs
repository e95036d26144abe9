//! What was played and what was acknowledged, to set against what is stored.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt;

use chrono::{DateTime, SecondsFormat};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::owner::IMPORTED_ARTIST;

const NAMES: [&str; 5] = ["Salt", "Åsa & Bjørn", "音の海", "\"50%\" <off> +1", "🌊 \\ שלום"];

/// Its title is its own, and so stands in for an id where the sender has none.
#[derive(Clone)]
pub struct Heard {
    pub title: String,
    pub artist: &'static str,
    pub album: &'static str,
    pub duration_seconds: u32,
    pub unix_time: i64,
}

impl Heard {
    /// The fields that every way in carries.
    pub fn description(&self) -> Value {
        let Self { title, artist, album, duration_seconds, .. } = self;
        json!({"title": title, "artist": artist, "album": album, "duration_ms": duration_seconds * 1000})
    }

    pub fn as_listen(&self) -> Value {
        json!({"listened_at": self.unix_time, "track_metadata": {
            "track_name": self.title,
            "artist_name": self.artist,
            "release_name": self.album,
            "additional_info": {"duration": self.duration_seconds},
        }})
    }

    pub fn seen_at(&self) -> String {
        let time = DateTime::from_timestamp(self.unix_time, 0).unwrap();
        time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
    }
}

struct Entry {
    fields: Value,
    /// The way in that acknowledged it. Until then it may be stored once or not at all.
    way: Option<&'static str>,
}

/// By title.
#[derive(Default)]
pub struct Ledger(RefCell<BTreeMap<String, Entry>>);

impl Ledger {
    /// New plays, always more than one batch of them.
    pub fn draw(&self, random: &mut StdRng) -> Vec<Heard> {
        let mut entries = self.0.borrow_mut();
        let count = random.random_range(105..250);
        let play = |_| {
            let [title, artist, album] = [(); 3].map(|()| *NAMES.choose(random).unwrap());
            let heard = Heard {
                title: format!("{title} {}", entries.len()),
                artist,
                album,
                duration_seconds: random.random_range(30..900),
                unix_time: random.random_range(1_500_000_000..1_700_000_000),
            };
            entries.insert(heard.title.clone(), Entry { fields: heard.description(), way: None });
            heard
        };
        (0..count).map(play).collect()
    }

    pub fn expect(&self, plays: &[Heard]) {
        let entry = |it: &Heard| (it.title.clone(), Entry { fields: it.description(), way: None });
        self.0.borrow_mut().extend(plays.iter().map(entry));
    }

    /// `known` holds the fields that this way in fixes, beyond the description.
    pub fn acknowledge(&self, way: &'static str, heard: &Heard, known: &[(&str, &str)]) {
        let mut entries = self.0.borrow_mut();
        let entry = entries.get_mut(&heard.title).unwrap();
        entry.way = Some(way);
        known.iter().for_each(|(name, value)| entry.fields[name] = json!(value));
    }

    pub fn audit(&self, stored: &[Value]) -> Audit {
        let entries = self.0.borrow();
        let (mut audit, mut found) =
            (Audit { stored: stored.len(), ..Audit::default() }, HashSet::new());
        for row in stored {
            let title = row["title"].as_str().unwrap();
            let differs = |entry: &Entry| {
                entry.fields.as_object().unwrap().iter().any(|(name, value)| row[name] != *value)
            };
            match entries.get(title) {
                None => audit.invented.push(row.clone()),
                Some(_) if !found.insert(title) => audit.doubled.push(row.clone()),
                Some(entry) if differs(entry) => audit.altered.push(json!([entry.fields, row])),
                Some(_) => {}
            }
        }
        for (title, entry) in entries.iter() {
            let Some(way) = entry.way else { continue };
            *audit.acknowledged.entry(way).or_default() += 1;
            if !found.contains(title.as_str()) {
                audit.lost.push(json!([way, entry.fields]));
            }
        }
        audit
    }
}

#[derive(Default)]
pub struct Audit {
    /// By way in.
    pub acknowledged: BTreeMap<&'static str, usize>,
    pub stored: usize,
    pub lost: Vec<Value>,
    doubled: Vec<Value>,
    altered: Vec<Value>,
    invented: Vec<Value>,
    not_relayed: Vec<Value>,
    /// Doubled, altered or invented on the way there.
    wrongly_relayed: Vec<Value>,
}

impl Audit {
    /// The destination must hold exactly the descriptions of the stored plays that were not imported.
    pub fn with_relay(mut self, stored: &[Value], relayed: &[Value]) -> Self {
        let describe =
            |play: &Value| json!(["title", "artist", "album", "duration_ms"].map(|it| &play[it]));
        let mut expected: HashSet<_> =
            stored.iter().filter(|it| it["artist"] != IMPORTED_ARTIST).map(describe).collect();
        self.wrongly_relayed =
            relayed.iter().map(describe).filter(|it| !expected.remove(it)).collect();
        Self { not_relayed: expected.into_iter().collect(), ..self }
    }

    fn wrongs(&self) -> [(&str, &[Value]); 6] {
        [
            ("lost", &self.lost),
            ("doubled", &self.doubled),
            ("altered", &self.altered),
            ("invented", &self.invented),
            ("not relayed", &self.not_relayed),
            ("wrongly relayed", &self.wrongly_relayed),
        ]
    }

    pub fn is_clean(&self) -> bool {
        self.wrongs().iter().all(|(_, plays)| plays.is_empty())
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "acknowledged: {:?}\nstored: {}", self.acknowledged, self.stored)?;
        for (wrong, plays) in self.wrongs() {
            let example = plays.first().map(|play| format!(", such as {play}")).unwrap_or_default();
            write!(formatter, "\n{wrong}: {}{example}", plays.len())?;
        }
        Ok(())
    }
}

#[test]
fn the_audit_sees_each_kind_of_wrong() {
    let ledger = Ledger::default();
    let plays = ledger.draw(&mut StdRng::seed_from_u64(1));
    plays[..3].iter().for_each(|play| ledger.acknowledge("post", play, &[]));
    let [doubled, mut altered] = [&plays[1], &plays[2]].map(Heard::description);
    altered["album"] = Value::Null;
    let unacknowledged = plays[3].description();
    let stored = [doubled.clone(), doubled, altered, unacknowledged, json!({"title": "Unheard"})];
    let audit = ledger.audit(&stored).with_relay(&stored, &stored[..4]);
    assert_eq!(audit.wrongs().map(|(_, plays)| plays.len()), [1; 6]);
}
