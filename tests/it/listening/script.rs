//! Seeded plays, and seeded things to do with them.

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::counts::{Period, credits};
use super::model::{Model, Step, collapse};
use super::support::*;

const SENDERS: [Sender; 7] = [Phone, Tablet, Player, Speaker, LastfmFile, SpotifyFile, CsvFile];
const ARTISTS: [&str; 5] = ["Ana", "Ána", "Bo", "Cy O'Hara", "Eli & Fen"];
const TITLES: [&str; 3] = ["Tide", "Salt", "Tide (Live)"];
const ALBUMS: [&str; 3] = ["Ports", "Hits", "Rocks"];
const ZONES: [Tz; 4] = [Tz::UTC, Tz::Europe__Oslo, Tz::Asia__Kathmandu, Tz::America__New_York];

/// These days end a year, an ISO week 53 and a month, and two of them change Oslo's clock.
const DAYS: [&str; 5] = ["2020-12-31", "2021-01-03", "2021-03-28", "2021-06-15", "2021-10-31"];

/// Each but the first is a midnight in one of the zones.
const MINUTES_OF_DAY: [i64; 6] = [720, 300, 1095, 1320, 1380, 1440];

pub struct Script {
    pub rng: StdRng,
    /// All that the senders may send.
    pub plays: Vec<Play>,
    /// Many senders compete for the same repeats, which the model cannot decide.
    pub is_crowded: bool,
}

impl Script {
    pub fn new(seed: u64, is_crowded: bool) -> Self {
        let mut script = Self { rng: StdRng::seed_from_u64(seed), plays: Vec::new(), is_crowded };
        for _ in 0..if is_crowded { 6 } else { 24 } {
            script.add_listening();
        }
        script
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.random_ratio(1, n)
    }

    /// Adds one song, as several senders report it or as they report its repeats.
    fn add_listening(&mut self) {
        let day: DateTime<Utc> = format!("{}T00:00:00Z", self.pick(&DAYS)).parse().unwrap();
        let start = day + TimeDelta::minutes(self.pick(&MINUTES_OF_DAY));
        let mut heard = song(self.pick(&ARTISTS), self.pick(&TITLES)).on(self.pick(&ALBUMS));
        if self.one_in(4) {
            heard.album = heard.album.map(|album| album + " (Deluxe Edition)");
        }
        let (senders, repeats, spread) = match (self.is_crowded, self.one_in(4)) {
            (true, _) => (5, 4, 150),
            (false, true) => (2, 3, 150),
            (false, false) => (self.rng.random_range(1..5), 1, self.pick(&[25, 25, 25, 100])),
        };
        let mut order = SENDERS;
        order.shuffle(&mut self.rng);
        for sender in order.into_iter().take(senders) {
            for repeat in 0..repeats {
                let step = if self.is_crowded { 50 } else { 1 };
                let late = self.rng.random_range(-spread..spread) / step * step;
                let at = start + TimeDelta::seconds((repeat - repeats / 2) * 200 + late);
                let play = self.respelt(Play { at, sender, ..heard.clone() }).carried();
                // A chance twin would have a text that depends on which of the two came first.
                if !self.plays.iter().any(|other| collapse(other, &play)) {
                    self.plays.push(play);
                    if repeats == 1 && self.one_in(2) {
                        self.add_twin();
                    }
                }
            }
        }
    }

    fn respelt(&mut self, mut play: Play) -> Play {
        let (artist, guest) = (play.artist.clone(), self.pick(&["Bo", "Dag"]));
        match self.rng.random_range(0..14) {
            0 => play.artist = artist.to_uppercase().replace('\'', "’"),
            1 => play.title = play.title.to_lowercase(),
            2 => play.title += " - 2011 Remaster",
            _ if artist == guest => {}
            3 => play.title += &format!(" (feat. {guest})"),
            4 | 5 => play.artist += &format!(" feat. {guest}"),
            6 => {
                play.artist += &format!(" • {guest}");
                play = play.crediting(&[&artist, guest]);
            }
            _ => {}
        }
        play.seconds = self.pick(&[None, Some(200), Some(200), Some(90), Some(7200)]);
        match self.rng.random_range(0..12) {
            0..3 => Play { album: None, ..play },
            3 => play.of("Various Artists"),
            4 => play.of(&artist),
            5 => play.release(self.rng.random_range(0..3)),
            6 => play.release(self.rng.random_range(0..3)).release_group(0),
            _ => play,
        }
    }

    /// Copies the last play, so that the two collapse, share an id or share only their second.
    fn add_twin(&mut self) {
        let play = self.plays[self.plays.len() - 1].clone();
        let mut twin = play.clone().by(self.pick(&SENDERS[..5]));
        if self.one_in(5) {
            (twin.artist, twin.artists) = ("Gro".into(), None);
        } else if twin.sender.is_native() {
            twin = twin.later_ms(300);
        }
        let is_like = twin.clone().carried() == twin && SENDERS[..5].contains(&play.sender);
        if is_like && !self.plays.iter().any(|other| other != &play && collapse(other, &twin)) {
            self.plays.push(twin);
        }
    }

    /// A step after which the model still knows the answer, unless the script is crowded.
    pub fn step(&mut self, model: &Model) -> Step {
        loop {
            let Some(step) = self.any_step(model) else { continue };
            let mut after = model.clone();
            after.apply(usize::MAX, &step);
            if self.is_crowded || after.groups().is_some() {
                return step;
            }
        }
    }

    fn any_step(&mut self, model: &Model) -> Option<Step> {
        let kinds = if model.rows.len() < self.plays.len() / 3 { 0..1 } else { 0..24 };
        Some(match self.rng.random_range(kinds) {
            0..8 => {
                let sender = self.pick(&SENDERS);
                let mut plays = self.plays.clone();
                plays.retain(|play| play.sender == sender && self.rng.random_bool(0.6));
                // The same file again would be the same import.
                let is_new = model.imports.iter().all(|(_, file)| *file != plays);
                (is_new && !plays.is_empty()).then_some(Step::Send(plays))?
            }
            8..10 => Step::UndoImport(model.imports.choose(&mut self.rng)?.0),
            10..12 => Step::Delete(*Vec::from_iter(model.stored_ids()).choose(&mut self.rng)?),
            12 => {
                let mut collapsed = model.reports();
                collapsed.retain(|report| report.ids.len() > 1 && !report.is_deleted);
                Step::Delete(*collapsed.choose(&mut self.rng)?.ids.choose(&mut self.rng)?)
            }
            13..19 => {
                let (matching, set) = self.correction(model);
                Step::Correct(matching, set)
            }
            19..22 => Step::UndoCorrection(model.corrections.choose(&mut self.rng)?.0),
            22 => Step::GroupEditions(model.editions_apart),
            _ => Step::TimeZone(self.pick(&ZONES)),
        })
    }

    /// It is aimed at a play as the earlier corrections left it, so that they form chains.
    pub fn correction(&mut self, model: &Model) -> (Value, Value) {
        let play = self.pick(&model.reports()).play;
        let (credit, sender) = (self.pick(&credits(&play)), play.sender.label());
        let album = play.album.as_deref().unwrap_or("Ports");
        let twins = self.plays.iter().filter(|it| it.at.timestamp() == play.at.timestamp());
        let ids: Vec<_> = twins.map(Play::id).collect();
        let from = time(play.at.timestamp() - time(0).timestamp());
        let to = from + TimeDelta::seconds(self.pick(&[20, 4000, 300_000]));
        let matching = self.pick(&[
            json!({"artist": credit.to_lowercase()}),
            json!({"artist": play.artist}),
            json!({"artist": credit, "title": play.title}),
            json!({"artist": credit, "sender": sender}),
            json!({"album": album}),
            json!({"album": album, "artist": credit}),
            json!({"title": play.title, "from": from, "to": to}),
            json!({"sender": sender}),
            json!({"ids": ids}),
        ]);
        let set = match self.rng.random_range(0..10) {
            0..3 => json!({"hidden": true}),
            3 if !matching["album"].is_null() => json!({"album_artist": "Various Artists"}),
            3..7 => json!({"artist": self.pick(&ARTISTS)}),
            7 => json!({"artists": [self.pick(&ARTISTS), "Dag"]}),
            8 => json!({"title": self.pick(&TITLES)}),
            _ => json!({"album": self.pick(&ALBUMS)}),
        };
        (matching, set)
    }

    pub fn period(&mut self) -> Period {
        let [a, b] = [(); 2].map(|()| self.plays.choose(&mut self.rng).unwrap().at);
        match self.pick(&["%Y", "%Y-%m", "%G-W%V", "%Y-%m-%d", "", ""]) {
            "" if a != b => Period::Between(a.min(b), a.max(b)),
            "" => Period::All,
            format => Period::Calendar(format, a),
        }
    }
}
