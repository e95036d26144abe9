//! An account with a token for each sender, and its replies in a form that is short to compare.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

pub use super::play::*;
use crate::harness::{Api, Finished, Fixture, Reply};

pub const KINDS: [&str; 3] = ["artists", "albums", "tracks"];
pub const NOTHING: [&str; 0] = [];

pub struct Account {
    pub app: Rc<Fixture>,
    pub name: String,
    pub tokens: BTreeMap<Sender, String>,
    commands_run: Cell<u32>,
}

impl Account {
    /// The account `me`, on a new server.
    pub async fn start() -> Self {
        Self::with_tokens(Rc::new(Fixture::start().await), "me".into()).await
    }

    /// A new account on the same server.
    pub async fn another(&self) -> Self {
        let name = Uuid::new_v4().simple().to_string();
        self.app.server.admin.post("/admin/v1/accounts", json!({"name": name})).await.json(201);
        Self::with_tokens(self.app.clone(), name).await
    }

    async fn with_tokens(app: Rc<Fixture>, name: String) -> Self {
        let (path, mut tokens) = (format!("/admin/v1/accounts/{name}/tokens"), BTreeMap::new());
        for sender in [Phone, Tablet, Player, Speaker, Scrobbler] {
            let made = app.server.admin.post(&path, json!({"label": sender.label()})).await;
            tokens.insert(sender, text(&made.json(201)["token"]));
        }
        Self { app, name, tokens, commands_run: Cell::new(0) }
    }

    pub fn api(&self, sender: Sender) -> Api {
        let (visitor, token) = (&self.app.server.visitor, &self.tokens[&sender]);
        if sender.is_native() { visitor.with_token(token) } else { visitor.as_player(token) }
    }

    pub fn admin(&self) -> &Api {
        &self.app.server.admin
    }

    pub fn path(&self, rest: &str) -> String {
        format!("/admin/v1/accounts/{}{rest}", self.name)
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.commands_run.update(|count| count + 1);
        self.app.run(&[arguments, &["--account", &self.name]].concat()).await
    }

    pub async fn import(&self, file: impl AsRef<[u8]>) -> Value {
        self.commands_run.update(|count| count + 1);
        self.app.import(file, &["--account", &self.name]).await
    }

    pub async fn undo_import(&self, report: &Value) -> Value {
        self.run(&["import", "--json", "--undo", &report["import_id"].to_string()]).await.json()
    }

    pub async fn lastfm(&self, method: &str, fields: &[(&str, &str)]) -> Value {
        let fields = [fields, &[("method", method), ("sk", &self.tokens[&Scrobbler])]].concat();
        self.app.server.visitor.post_form("/2.0/?format=json", &fields).await.json(200)
    }

    /// Sends each run of one sender's plays together, and returns the last receipt or report.
    pub async fn send(&self, plays: &[Play]) -> Value {
        let mut reply = Value::Null;
        for run in plays.chunk_by(|a, b| a.sender == b.sender) {
            let sender = run[0].sender;
            match sender {
                Phone | Tablet => {
                    for batch in run.chunks(100) {
                        let batch: Vec<_> = batch.iter().map(Play::native).collect();
                        reply = self.api(sender).send_plays(&batch).await.json(200);
                    }
                }
                Player | Speaker => {
                    let payload: Vec<_> = run.iter().map(Play::listenbrainz).collect();
                    reply = self.api(sender).submit_listens("import", &payload).await.json(200);
                }
                Scrobbler => {
                    for Play { artist, title, at, .. } in run {
                        let second = at.timestamp().to_string();
                        let form =
                            [("artist", &**artist), ("track", title), ("timestamp", &second)];
                        reply = self.lastfm("track.scrobble", &form).await;
                    }
                }
                LastfmFile | SpotifyFile | CsvFile => reply = self.import(file_of(run)).await,
            }
        }
        reply
    }

    /// Two new accounts, which got these plays forwards and backwards, with a read between senders.
    pub async fn both_orders(&self, plays: &[Play]) -> [Self; 2] {
        let accounts = [self.another().await, self.another().await];
        let backwards: Vec<_> = plays.iter().rev().cloned().collect();
        for (account, plays) in accounts.iter().zip([plays, &backwards]) {
            for run in plays.chunk_by(|a, b| a.sender == b.sender) {
                account.read("summary").await;
                account.send(run).await;
            }
        }
        accounts
    }

    pub async fn try_delete(&self, id: Uuid) -> u16 {
        self.admin().delete(&self.path(&format!("/plays/{id}"))).await.status
    }

    pub async fn delete(&self, play: &Play) {
        assert_eq!(self.try_delete(play.id()).await, 204);
    }

    pub async fn set(&self, settings: Value) {
        self.admin().patch(&self.path(""), settings).await.json(200);
    }

    pub async fn try_correct(&self, query: &str, matching: Value, set: Value) -> Reply {
        let path = self.path(&format!("/corrections{query}"));
        self.admin().post(&path, json!({"match": matching, "set": set})).await
    }

    pub async fn correct(&self, matching: Value, set: Value) -> Value {
        self.try_correct("", matching, set).await.json(201)
    }

    pub async fn hide(&self, matching: Value) -> Value {
        self.correct(matching, json!({"hidden": true})).await
    }

    pub async fn undo(&self, correction: &Value) {
        let path = self.path(&format!("/corrections/{}", text(&correction["id"])));
        assert_eq!(self.admin().delete(&path).await.status, 204);
    }

    pub async fn corrections(&self) -> Vec<Value> {
        rows(&self.admin().get(&self.path("/corrections")).await.json(200)["corrections"])
    }

    pub async fn read(&self, path: &str) -> Value {
        self.api(Phone).get(&format!("/v1/{path}")).await.json(200)
    }

    pub async fn stored(&self) -> Vec<Value> {
        self.api(Phone).stored_plays().await
    }

    /// A cached card may lag a command by a second, so each command moves it to a new URL.
    pub async fn card(&self) -> Value {
        let path = format!("/u/{}/now.json?limit=50&after={}", self.name, self.commands_run.get());
        self.app.server.visitor.get(&path).await.json(200)
    }

    /// Every listen, oldest first, given that the card and the summary agree with the list.
    pub async fn listens(&self) -> Vec<Value> {
        let card = rows(&self.card().await["plays"]);
        let mut listens = self.api(Phone).all("listens", 1000).await;
        assert_eq!(card, listens[..listens.len().min(50)]);
        assert_eq!(self.read("summary").await["listens"], listens.len());
        listens.reverse();
        listens
    }

    /// Each listen as `Ana/Tide@0`, oldest first.
    pub async fn history(&self) -> Vec<String> {
        self.listens().await.iter().map(brief).collect()
    }

    /// Each row as `Ana: 2` or `Ports by Ana: 2`.
    pub async fn top(&self, query: &str) -> Vec<String> {
        rows(&self.read(&format!("top/{query}")).await["top"]).iter().map(ranked).collect()
    }

    /// All that people see of a period, with the ids.
    pub async fn seen(&self, period: &str) -> Value {
        let mut seen = json!({"summary": self.read(&format!("summary?{period}")).await});
        seen["listens"] = self.read(&format!("listens?limit=1000&{period}")).await;
        for kind in KINDS {
            seen[kind] = self.read(&format!("top/{kind}?limit=1000&{period}")).await["top"].take();
        }
        seen
    }

    pub async fn rebuild(&self) {
        self.run(&["rebuild"]).await.success();
    }
}

/// The same plays an hour apart, so that none collapses or joins.
pub fn hourly(plays: impl IntoIterator<Item = Play>) -> Vec<Play> {
    plays.into_iter().zip(0..).map(|(play, hour)| Play { at: time(hour * 3600), ..play }).collect()
}

pub fn song(artist: &str, title: &str) -> Play {
    heard(artist, title, 0)
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

#[track_caller]
pub fn rows(value: &Value) -> Vec<Value> {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list")).clone()
}

pub fn seen_at(listen: &Value) -> DateTime<Utc> {
    text(&listen["seen_at"]).parse().unwrap()
}

pub fn brief(listen: &Value) -> String {
    let seconds = (seen_at(listen) - time(0)).as_seconds_f64();
    format!("{}/{}@{seconds}", text(&listen["artist"]), text(&listen["title"]))
}

pub fn ranked(row: &Value) -> String {
    let by = row["artist"].as_str().map(|artist| format!(" by {artist}"));
    format!("{}{}: {}", text(&row["name"]), by.unwrap_or_default(), row["plays"])
}
