//! A release's client state folder, sent by today's client.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::HeaderMap;
use axum::routing::post;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::release::*;
use crate::harness::*;

struct StateFolder(TempDir);

impl StateFolder {
    /// A copy in which both profiles are signed in at `url`, since the recorded port is not ours.
    fn at(release: &Release, url: &str) -> Self {
        let (copy, client) = (Self(scratch_dir()), &release.expected["client"]);
        // Git keeps neither modes nor empty folders.
        for folder in list(&client["folders"]).iter().map(text) {
            DirBuilder::new().recursive(true).mode(0o700).create(copy.path(folder)).unwrap();
        }
        let original = Release::path("state");
        let pattern = format!("{}/**/*", glob::Pattern::escape(original.to_str().unwrap()));
        for file in glob::glob(&pattern).unwrap().flatten().filter(|path| path.is_file()) {
            let target = copy.path("").join(file.strip_prefix(&original).unwrap());
            fs::copy(&file, &target).unwrap();
            fs::set_permissions(target, Permissions::from_mode(0o600)).unwrap();
        }

        let recorded_url = text(&client["url"]);
        for profile in ["default", "pds"] {
            let path = copy.path(&format!("profiles/{profile}/credential.json"));
            let file = fs::read_to_string(&path).unwrap();
            let body = file.split_once("\"body\":").unwrap().1.strip_suffix("}\n").unwrap();
            let [old, new] = [body, &body.replace(recorded_url, url)].map(checksum);
            fs::write(path, file.replace(recorded_url, url).replace(&old, &new)).unwrap();
        }
        let [old, new] = [recorded_url, url]
            .map(|url| copy.path("spools").join(&checksum(&format!("server {url} me"))[..32]));
        if old != new {
            fs::rename(old, new).unwrap();
        }
        copy
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("state").join(name)
    }

    async fn run(&self, arguments: &[&str]) -> Finished {
        let mut command = spinslip(arguments);
        command.env("SPINSLIP_STATE_DIR", self.path("")).env("SPINSLIP_NO_DRAIN", "1");
        Process::run(&mut command).await
    }

    /// Waiting, failed, expired and dropped.
    async fn counts(&self, profile: &str) -> [u64; 4] {
        let status = self.run(&["status", "--json", "--profile", profile]).await.json();
        ["waiting", "failed", "expired", "dropped"].map(|shelf| status[shelf].as_u64().unwrap())
    }
}

fn checksum(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

#[tokio::test]
async fn a_spool_drains_whole_into_the_upgraded_server() {
    let app = Upgraded::start().await;
    let client = &app.release.expected["client"];
    let state = StateFolder::at(&app.release, &app.server.visitor.base_url);
    let stored_before = app.phone().stored_plays().await.len();

    let status = state.run(&["status", "--json"]).await;
    assert_includes(&status.json(), &client["status"], "status");
    assert!(status.stderr.contains("set aside in dropped/"), "{status:?}");
    assert_eq!(state.counts("default").await, [2, 1, 1, 1]);

    let feed = state.0.path().join("feed.json");
    let sync = async |list: &Value| {
        fs::write(&feed, list.to_string()).unwrap();
        state.run(&["sync", "--feed", feed.to_str().unwrap()]).await.success();
    };
    sync(&client["feed"]).await;
    assert_eq!(state.counts("default").await, [0, 1, 1, 1]);
    state.run(&["retry"]).await.success();
    state.run(&["flush"]).await.success();
    assert_eq!(state.counts("default").await, [0; 4]);

    let plays = list(&client["plays"]);
    assert_eq!(plays.len(), 6);
    for play in plays {
        let path = format!("/v1/plays/{}", text(&play["id"]));
        assert_includes(&app.phone().get(&path).await.json(200), play, &path);
    }

    // The bookmark is kept, so only the track on top of it is a new play.
    let newest = json!({"id": "New", "attributes": {"name": "New", "artistName": "Tessel-9"}});
    sync(&json!({"data": ([&[newest], list(&client["feed"]["data"])].concat())})).await;
    assert_eq!(app.phone().stored_plays().await.len(), stored_before + plays.len() + 1);
}

#[tokio::test]
async fn records_for_a_pds_are_published_under_the_keys_they_were_given() {
    let written = Arc::new(Mutex::new(Vec::new()));
    let log = written.clone();
    let create_record = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer invented-access");
        let place = ["repo", "collection", "rkey"].map(|part| text(&body[part])).join("/");
        log.lock().unwrap().push(body);
        Json(json!({"uri": format!("at://{place}"), "cid": "bafy"}))
    };
    let pds = axum::Router::new().route("/xrpc/com.atproto.repo.createRecord", post(create_record));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, pds).into_future());

    let release = Release::open();
    let state = StateFolder::at(&release, &url);
    assert_eq!(state.counts("pds").await, [2, 0, 0, 0]);
    // They were queued over a day ago, so they are set aside first.
    state.run(&["flush", "--profile=pds"]).await.success();
    assert_eq!(state.counts("pds").await, [0, 0, 2, 0]);
    state.run(&["retry", "--profile=pds"]).await.success();
    state.run(&["flush", "--profile=pds"]).await.success();
    assert_eq!(state.counts("pds").await, [0; 4]);
    assert_eq!(*written.lock().unwrap(), list(&release.expected["client"]["records"]));
}
