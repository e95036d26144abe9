//! A release's files, and today's server on its database.

use std::net::TcpListener;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::harness::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/releases/d6f1c0f");

pub struct Release {
    /// What the release was sent, and what it answered.
    pub expected: Value,
    secrets: Value,
    /// It never answers, so a cover can only come from the database.
    cover_host: TcpListener,
    recorded_cover_url: String,
}

impl Release {
    pub fn open() -> Self {
        let json = |name| -> Value {
            serde_json::from_slice(&std::fs::read(Self::path(name)).unwrap()).unwrap()
        };
        let mut release = Self {
            expected: Value::Null,
            secrets: json("secrets.json"),
            cover_host: TcpListener::bind("127.0.0.1:0").unwrap(),
            recorded_cover_url: text(&json("expected.json")["cover"]["url"]).to_owned(),
        };
        release.expected = serde_json::from_str(&release.read("expected.json")).unwrap();
        release
    }

    pub fn path(name: &str) -> PathBuf {
        Path::new(FOLDER).join(name)
    }

    /// A file's text, with the cover moved from the recorded port to one that this test holds.
    pub fn read(&self, name: &str) -> String {
        let (old, new) =
            (&self.recorded_cover_url, format!("http://{}/cover.png", self.cover_host()));
        let key = |url: &str| hex::encode(Sha256::digest(url));
        let contents = std::fs::read_to_string(Self::path(name)).unwrap();
        contents.replace(old, &new).replace(&key(old), &key(&new))
    }

    pub fn secret(&self, name: &str) -> &str {
        text(&self.secrets[name])
    }

    /// The database as the release left it.
    pub async fn database(&self) -> Database {
        let database = Database::create().await;
        database.execute(&self.read("database.sql")).await;
        database
    }

    /// Asserts that an export has every record of the release's own.
    #[track_caller]
    pub fn assert_exported(&self, export: &str) {
        let records = |export: &str| -> Vec<Value> {
            let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            lines.filter(|line| line["type"].as_str().is_some_and(|kind| kind != "end")).collect()
        };
        let (old, new) = (records(&self.read("export.jsonl")), records(export));
        for kind in ["play", "song_stat", "deletion"] {
            let count = |records: &[Value]| records.iter().filter(|it| it["type"] == kind).count();
            assert!(count(&old) > 0, "the release exported no {kind}");
            assert_eq!(count(&new), count(&old), "{kind} records in {export}");
        }
        for record in &old {
            let is_kept = new.iter().any(|new| differences(new, record, "").is_empty());
            assert!(is_kept, "no {record} in {export}");
        }
    }

    fn cover_host(&self) -> String {
        self.cover_host.local_addr().unwrap().to_string()
    }
}

pub struct Upgraded {
    pub release: Release,
    pub server: Server,
    pub database: Database,
}

impl Upgraded {
    pub async fn start() -> Self {
        let release = Release::open();
        let database = release.database().await;
        Self::on(release, database).await
    }

    pub async fn on(release: Release, database: Database) -> Self {
        let mut command = Server::command();
        // Without this setting, admin tokens are checked against the secret in the database.
        command.env_remove("SPINSLIP_JWT_SECRET").env("DATABASE_URL", database.url.as_str());
        let mut server =
            Server::start(command.args(["--cover-hosts", &release.cover_host()])).await;
        server.admin = server.visitor.with_bearer(release.secret("admin"));
        Self { release, server, database }
    }

    /// A client with one of the release's secrets, sent as the API at `path` takes it.
    pub fn client(&self, who: &str, path: &str) -> Api {
        match who {
            "visitor" => self.server.visitor.clone(),
            _ if path.starts_with("/1/") => self.server.visitor.as_player(self.release.secret(who)),
            _ => self.server.visitor.with_bearer(self.release.secret(who)),
        }
    }

    pub fn phone(&self) -> Api {
        self.server.visitor.with_token(self.release.secret("successor"))
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.database.run(arguments).await
    }

    /// Asserts that every request which the release answered gets the same answer.
    pub async fn assert_same_replies(&self) {
        for (who, replies) in self.release.expected["replies"].as_object().unwrap() {
            for (path, old) in replies.as_object().unwrap() {
                let new = self.client(who, path).get(path).await.json(200);
                assert_includes(&new, old, &format!("{path} as {who}"));
            }
        }
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    let items = value.as_array().unwrap();
    assert!(!items.is_empty(), "an empty list would check nothing");
    items
}

/// Asserts that `new` has all of `old`. Objects may have gained fields; lists may not grow.
#[track_caller]
pub fn assert_includes(new: &Value, old: &Value, what: &str) {
    let differences = differences(new, old, "");
    assert!(differences.is_empty(), "{what}:\n{}", differences.join("\n"));
}

fn differences(new: &Value, old: &Value, place: &str) -> Vec<String> {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old
            .iter()
            .flat_map(|(name, old)| match new.get(name) {
                Some(new) => differences(new, old, &format!("{place}.{name}")),
                None => vec![format!("{place}.{name} is gone")],
            })
            .collect(),
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            let (mut new, mut old) = (Vec::from_iter(new), Vec::from_iter(old));
            // The API promises no order for song stats.
            if place == ".song_stats" {
                new.sort_by_key(|stat| stat["track_id"].to_string());
                old.sort_by_key(|stat| stat["track_id"].to_string());
            }
            let pairs = new.into_iter().zip(old).enumerate();
            pairs
                .flat_map(|(n, (new, old))| differences(new, old, &format!("{place}[{n}]")))
                .collect()
        }
        _ if new == old => Vec::new(),
        _ => vec![format!("{place} was {old}, and is {new}")],
    }
}

#[test]
fn an_answer_may_gain_fields_and_change_in_no_other_way() {
    use serde_json::json;

    let old = json!({"plays": [{"title": "A", "album": null}]});
    let count = |plays: Value| differences(&json!({"plays": plays}), &old, "").len();
    assert_eq!(count(json!([{"title": "A", "album": null, "sender": "phone"}])), 0);
    assert_eq!(count(json!([{"title": "B", "album": null}])), 1);
    assert_eq!(count(json!([{"title": "A"}])), 1);
    assert_eq!(count(json!([])), 1);
    assert_eq!(count(json!([old["plays"][0], old["plays"][0]])), 1);
}
