//! `sync --apple-music`, against a stand-in that checks both tokens.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::extract::RawQuery;
use axum::http::{HeaderMap, StatusCode};
use axum::{Json, Router, routing};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::support::*;

struct Apple {
    settings: [(&'static str, String); 5],
    reply: Arc<Mutex<(StatusCode, Value)>>,
}

impl Apple {
    async fn start(machine: &Machine) -> Self {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let public = DecodingKey::from_ec_der(key.public_key_raw());
        let reply = Arc::new(Mutex::new((StatusCode::OK, feed(["X"]))));
        let scripted = reply.clone();
        let answer = async move |RawQuery(query): RawQuery, headers: HeaderMap| {
            assert_eq!(query.unwrap(), "limit=30&types=songs,library-songs");
            let token = headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
            let rules = Validation::new(Algorithm::ES256);
            let token = jsonwebtoken::decode::<Value>(token, &public, &rules).unwrap();
            assert_eq!(token.header.kid.unwrap(), "KEY0000001");
            assert!(token.claims["iss"] == "TEAM000001" && token.claims["iat"].is_i64());
            assert_eq!(headers["music-user-token"], "user+token==");
            let (status, body) = scripted.lock().unwrap().clone();
            (status, Json(body))
        };
        let routes = Router::new().route("/v1/me/recent/played/tracks", routing::get(answer));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let settings = [
            ("SPINSLIP_APPLE_URL", format!("http://{}", listener.local_addr().unwrap())),
            ("SPINSLIP_APPLE_KEY_FILE", machine.file(key.serialize_pem())),
            ("SPINSLIP_APPLE_KEY_ID", "KEY0000001".to_owned()),
            ("SPINSLIP_APPLE_TEAM_ID", "TEAM000001".to_owned()),
            ("SPINSLIP_APPLE_USER_TOKEN_FILE", machine.file("user+token==\n")),
        ];
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { settings, reply }
    }

    fn answer(&self, status: u16, body: Value) {
        *self.reply.lock().unwrap() = (StatusCode::from_u16(status).unwrap(), body);
    }

    fn sync(&self, machine: &Machine) -> Command {
        let mut command = machine.command(&["sync", "--apple-music"]);
        command.envs(self.settings.clone());
        command
    }
}

#[tokio::test]
async fn trouble_moves_nothing_and_the_next_good_poll_finds_what_was_missed() {
    let rig = Rig::start().await;
    let apple = Apple::start(&rig.machine).await;
    let sync = async || Process::run(&mut apple.sync(&rig.machine)).await;
    sync().await.success();
    for (status, reason) in
        [(401, "team id"), (403, "user token"), (500, "HTTP 500"), (200, "data")]
    {
        apple.answer(status, json!({"errors": [{"title": "No"}]}));
        sync().await.assert_error(reason);
    }

    let mut list = feed(["i.library", "A", "X"]);
    list["data"][0]["attributes"] = json!({
        "name": "Low Tide", "artistName": "The Harbour Lights", "albumName": "Salt",
        "durationInMillis": 201_000, "isrc": "XX0002600001", "url": "https://example.com/song/1",
        "playParams": {"isLibrary": true, "catalogId": "1440000001"},
        "artwork": {"url": "https://example.com/{w}x{h}bb.jpg"},
    });
    apple.answer(200, list);
    sync().await.success();
    assert_eq!(rig.stored().await, ["A", "Low Tide"]);
    let play = rig.app.phone.stored_plays().await.remove(0);
    assert_eq!(
        json!(
            ["track_id", "album", "duration_ms", "isrc", "url", "artwork_url"].map(|it| &play[it])
        ),
        json!([
            "1440000001",
            "Salt",
            201_000,
            "XX0002600001",
            "https://example.com/song/1",
            "https://example.com/{w}x{h}bb.jpg"
        ])
    );
}

#[tokio::test]
async fn every_keeps_polling_through_an_outage() {
    let rig = Rig::start().await;
    let apple = Apple::start(&rig.machine).await;
    let poller = Process::spawn(apple.sync(&rig.machine).args(["--every", "1s"]));
    until("the first poll", async || poller.stdout().contains("First sync")).await;
    apple.answer(503, Value::Null);
    until("a poll fails", async || poller.stderr().contains("HTTP 503")).await;
    apple.answer(200, feed(["A", "X"]));
    rig.until_stored(&["A"]).await;
}

#[tokio::test]
async fn a_missing_or_wrong_key_is_named() {
    let rig = Rig::start().await;
    let mut sync = Apple::start(&rig.machine).await.sync(&rig.machine);
    sync.args(["--every", "1m"]).env("SPINSLIP_APPLE_KEY_FILE", rig.machine.file("hello"));
    Process::run(&mut sync).await.assert_error("not a MusicKit private key");
    Process::run(sync.env_remove("SPINSLIP_APPLE_TEAM_ID"))
        .await
        .assert_error("SPINSLIP_APPLE_TEAM_ID");
}
