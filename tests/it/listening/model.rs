//! The rules, stated naively: every answer is worked out afresh from the rows and the corrections.
//!
//! It shares no code with the server, and knows only the spellings that the scripts use.

use std::collections::BTreeSet;

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use serde_json::Value;
use uuid::Uuid;

use super::counts::{Listen, credits, fold, without_edition, without_guest};
use super::support::*;

#[derive(Clone, Debug)]
pub enum Step {
    /// The plays are all one sender's. An import or a correction is known by its step's number.
    Send(Vec<Play>),
    UndoImport(usize),
    Delete(Uuid),
    Correct(Value, Value),
    UndoCorrection(usize),
    GroupEditions(bool),
    TimeZone(Tz),
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Stored,
    Deleted,
    /// It was deleted while collapse hid it, so only its id is remembered.
    Forgotten,
}

#[derive(Clone)]
pub struct Row {
    pub play: Play,
    pub state: State,
    /// Each claim is a sender, and the step that imported the row.
    claims: Vec<(Sender, Option<usize>)>,
}

/// A play after collapse and the corrections.
#[derive(Clone)]
pub struct Report {
    pub play: Play,
    /// The first is the one that collapse shows.
    pub ids: Vec<Uuid>,
    pub senders: BTreeSet<Sender>,
    pub is_deleted: bool,
    pub is_hidden: bool,
    pub is_artist_set: bool,
    pub is_album_set: bool,
}

#[derive(Clone, Default)]
pub struct Model {
    pub rows: Vec<Row>,
    pub imports: Vec<(usize, Vec<Play>)>,
    pub corrections: Vec<(usize, Value, Value)>,
    pub editions_apart: bool,
    pub zone: Tz,
}

impl Model {
    pub fn apply(&mut self, number: usize, step: &Step) {
        match step.clone() {
            Step::Send(plays) => {
                let import = plays[0].sender.is_file().then_some(number);
                plays.iter().for_each(|play| self.store(play, import));
                self.imports.extend(import.map(|number| (number, plays)));
            }
            Step::UndoImport(import) => {
                self.imports.retain(|(number, _)| *number != import);
                for row in self.rows.iter_mut().filter(|row| row.state == State::Stored) {
                    row.claims.retain(|claim| claim.1 != Some(import));
                }
                self.rows.retain(|row| !row.claims.is_empty());
            }
            Step::Delete(id) => self.delete(id),
            Step::Correct(matching, set) => self.corrections.push((number, matching, set)),
            Step::UndoCorrection(made) => self.corrections.retain(|(number, ..)| *number != made),
            Step::GroupEditions(together) => self.editions_apart = !together,
            Step::TimeZone(zone) => self.zone = zone,
        }
    }

    fn store(&mut self, play: &Play, import: Option<usize>) {
        let claim = (play.sender, import);
        if let Some(row) = self.rows.iter_mut().find(|row| row.play.id() == play.id()) {
            return row.claims.push(claim);
        }
        let erases = |row: &Row| row.state == State::Deleted && collapse(&row.play, play);
        let state = if self.rows.iter().any(erases) { State::Deleted } else { State::Stored };
        self.rows.push(Row { play: play.clone(), state, claims: vec![claim] });
    }

    fn delete(&mut self, id: Uuid) {
        let own = self.reports().into_iter().find(|report| report.ids.contains(&id)).unwrap().ids;
        let (doomed, state) = if own[0] == id {
            let ids = |group: Vec<Report>| group.into_iter().flat_map(|it| it.ids).collect();
            let mut listens = self.groups().into_iter().flatten().map(ids);
            (listens.find(|ids: &Vec<_>| ids.contains(&id)).unwrap_or(own), State::Deleted)
        } else {
            (own.into_iter().skip_while(|other| *other != id).collect(), State::Forgotten)
        };
        for row in self.rows.iter_mut().filter(|row| doomed.contains(&row.play.id())) {
            row.state = state;
        }
    }

    pub fn stored_ids(&self) -> BTreeSet<Uuid> {
        self.rows.iter().filter(|row| row.state == State::Stored).map(|row| row.play.id()).collect()
    }

    pub fn reports(&self) -> Vec<Report> {
        let mut rows = Vec::from_iter(self.rows.iter().filter(|it| it.state != State::Forgotten));
        rows.sort_by_cached_key(|row| (row.play.at, row.play.id()));
        let mut reports: Vec<Report> = Vec::new();
        for Row { play, state, claims } in rows {
            let senders = claims.iter().map(|claim| claim.0);
            match reports.iter_mut().find(|earlier| collapse(&earlier.play, play)) {
                Some(earlier) => {
                    earlier.ids.push(play.id());
                    earlier.senders.extend(senders);
                }
                None => reports.push(Report {
                    play: play.clone(),
                    ids: vec![play.id()],
                    senders: senders.collect(),
                    is_deleted: *state == State::Deleted,
                    is_hidden: false,
                    is_artist_set: false,
                    is_album_set: false,
                }),
            }
        }
        for (_, matching, set) in &self.corrections {
            let met = reports.iter_mut().filter(|report| report.meets(matching));
            met.for_each(|report| report.correct(matching, set));
        }
        reports
    }

    /// The plays of each listen, shown or not. It is `None` where the rules leave a choice open.
    pub fn groups(&self) -> Option<Vec<Vec<Report>>> {
        let mut clusters: Vec<Vec<Report>> = Vec::new();
        for report in self.reports().into_iter().filter(|report| !report.senders.is_empty()) {
            let near = clusters.extract_if(.., |it| it.iter().any(|other| other.may_join(&report)));
            let cluster = near.flatten().chain([report.clone()]).collect();
            clusters.push(cluster);
        }
        Some(clusters.iter().map(|cluster| join(cluster)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// What people see, newest first.
    pub fn listens(&self) -> Vec<Listen> {
        let groups = self.groups().expect("a script leaves no choice open");
        let mut listens = Vec::from_iter(groups.into_iter().filter_map(Listen::of));
        listens.sort_by_key(|listen| std::cmp::Reverse((listen.play.at, listen.id)));
        listens
    }
}

pub fn collapse(a: &Play, b: &Play) -> bool {
    let names = |play: &Play| (play.artist.to_lowercase(), play.title.to_lowercase());
    distance(a, b) < TimeDelta::seconds(1) && names(a) == names(b)
}

fn distance(a: &Play, b: &Play) -> TimeDelta {
    (a.at - b.at).abs()
}

/// Plays that may all join are one listen. Two senders' repeats are paired in the one best way.
fn join(cluster: &[Report]) -> Option<Vec<Vec<Report>>> {
    if cluster.iter().all(|a| cluster.iter().all(|b| a.ids == b.ids || a.may_join(b))) {
        return Some(vec![cluster.to_vec()]);
    }
    if BTreeSet::from_iter(cluster.iter().flat_map(|report| &report.senders)).len() > 2 {
        return None;
    }
    let cost = |groups: &Vec<Vec<Report>>| {
        let distances = groups.iter().map(|it| distance(&it[0].play, &it[it.len() - 1].play));
        (groups.len(), distances.sum::<TimeDelta>())
    };
    let mut ways = pairings(cluster);
    ways.sort_by_key(cost);
    (cost(&ways[0]) < cost(&ways[1])).then(|| ways.remove(0))
}

/// Every way to divide the plays into pairs and lone ones.
fn pairings(reports: &[Report]) -> Vec<Vec<Vec<Report>>> {
    let Some((first, rest)) = reports.split_first() else { return vec![vec![]] };
    let partners = (0..rest.len()).filter(|index| first.may_join(&rest[*index]));
    let mut ways = Vec::new();
    for partner in partners.map(Some).chain([None]) {
        let (mut group, mut rest) = (vec![first.clone()], rest.to_vec());
        group.extend(partner.map(|index| rest.remove(index)));
        ways.extend(pairings(&rest).into_iter().map(|way| [way, vec![group.clone()]].concat()));
    }
    ways
}

impl Report {
    fn may_join(&self, other: &Self) -> bool {
        let (a, b) = (&self.play, &other.play);
        let lengths = [a.seconds, b.seconds].into_iter().flatten().filter(|length| *length < 7200);
        let title = |play: &Play| fold(without_edition(without_guest(&play.title)));
        let artists = |play: &Play| {
            BTreeSet::from_iter(credits(play).iter().chain([&play.artist]).map(|name| fold(name)))
        };
        distance(a, b) <= TimeDelta::seconds(lengths.fold(60, i64::max))
            && self.senders.is_disjoint(&other.senders)
            && title(a) == title(b)
            && (a.at.timestamp() == b.at.timestamp() || !artists(a).is_disjoint(&artists(b)))
    }

    pub fn meets(&self, matching: &Value) -> bool {
        let play = &self.play;
        matching.as_object().unwrap().iter().all(|(field, value)| {
            let is = |name: &str| fold(name) == fold(&text(value));
            let time = || text(value).parse::<DateTime<Utc>>().unwrap();
            match field.as_str() {
                "artist" => is(&play.artist) || credits(play).iter().any(|name| is(name)),
                "album" => play.album.as_deref().is_some_and(is),
                "title" => is(&play.title),
                "sender" => self.senders.iter().any(|sender| is(sender.label())),
                "from" => play.at >= time(),
                "to" => play.at < time(),
                _ => rows(value).iter().any(|id| text(id) == self.ids[0].to_string()),
            }
        })
    }

    fn correct(&mut self, matching: &Value, set: &Value) {
        let is_matched = |field: &str, name: &str| {
            matching[field].as_str().is_some_and(|matched| fold(matched) == fold(name))
        };
        if set["hidden"] == true {
            self.senders.retain(|sender| self.is_deleted || !is_matched("sender", sender.label()));
            self.is_hidden |= matching["sender"].is_null();
        }
        let play = &mut self.play;
        let credits = credits(play);
        if let Some(new) = set["artist"].as_str() {
            match credits.iter().find(|name| credits.len() > 1 && is_matched("artist", name)) {
                Some(old) => {
                    let names = play.artists.iter_mut().flatten();
                    let names = names.chain([&mut play.artist, &mut play.title]);
                    names.for_each(|name| *name = name.replace(old, new));
                }
                None => (play.artist, play.artists) = (new.into(), None),
            }
            if matching["title"].is_null() && matching["ids"].is_null() {
                let renamed = play.album_artist.iter_mut().filter(|it| is_matched("artist", it));
                renamed.for_each(|name| *name = new.into());
            }
            self.is_artist_set = true;
        }
        for (field, value) in set.as_object().unwrap() {
            match field.as_str() {
                "artists" => {
                    let mut names = Vec::from_iter(rows(value).iter().map(text));
                    if let Some(met) = credits.iter().position(|name| is_matched("artist", name)) {
                        names = [&credits[..met], &names, &credits[met + 1..]].concat();
                    }
                    play.artists = Some(names);
                }
                "title" => play.title = text(value),
                "album" => play.album = Some(text(value)),
                "album_artist" => play.album_artist = Some(text(value)),
                _ => {}
            }
            if field.starts_with("album") {
                (play.release, play.release_group, self.is_album_set) = (None, None, true);
            }
        }
    }
}
