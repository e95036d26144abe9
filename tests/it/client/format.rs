//! A state folder as the first release wrote it, which every later one must still send.

use std::fs;

use sha2::{Digest, Sha256};

use super::support::*;

const ENTRY_NAME: &str =
    "1767225600000000_1767225600_new_0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f11.json";
const ENTRY: &str = r#"{"play":{"id":"0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f11","title":"Queued","artist":"A","album":"Salt","track_id":null,"duration_ms":201000,"artwork_url":null,"url":null,"isrc":null,"seen_at":"2026-01-01T00:00:00Z"}}"#;
const PENDING: &str = r#"{"list":["Pending","X"],"entries":[{"play":{"id":"0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f12","title":"Pending","artist":"A","seen_at":"2026-01-01T00:01:00Z"}}]}"#;
const LIMITS: &str = r#"{"pace":0,"max_items":500,"max_age_seconds":null,"give_up_seconds":600,"http_timeout_seconds":30}"#;
const CREDENTIAL: &str = r#"{"at":"2026-01-01T00:00:00Z","credential":{"server":{"url":"URL","account":"me","token":"TOKEN"}}}"#;
const LOG: &str = r#"{"at":"2026-01-01T00:00:00Z","trigger":"old","found":1,"sent":0,"duplicates":0,"refused":0,"skipped":[],"outcome":"error","error":"HTTP 503"}"#;

pub fn in_format_1(body: &str) -> String {
    format!(
        "{{\"format\":1,\"sha256\":\"{}\",\"body\":{body}}}\n",
        hex::encode(Sha256::digest(body))
    )
}

#[tokio::test]
async fn a_state_folder_in_format_1_drains_whole() {
    let rig = Rig::signed_out().await;
    let spool = hex::encode(&Sha256::digest(format!("server {} me", rig.proxy.url))[..16]);
    let credential = CREDENTIAL.replace("URL", &rig.proxy.url).replace("TOKEN", &rig.app.token);
    for (name, contents) in [
        ("profiles/default/credential.json".to_owned(), in_format_1(&credential)),
        ("profiles/default/pending.json".to_owned(), in_format_1(PENDING)),
        (format!("spools/{spool}/limits.json"), in_format_1(LIMITS)),
        (format!("spools/{spool}/queue/{ENTRY_NAME}"), in_format_1(ENTRY)),
        (format!("spools/{spool}/log.jsonl"), LOG.to_owned()),
    ] {
        let path = rig.machine.path("state").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    let status = rig.machine.run(&["status", "--json"]).await.json();
    assert!(
        status["last_error"] == "HTTP 503" && status["oldest_age_seconds"].is_u64(),
        "{status}"
    );
    rig.machine.sync(&feed(["New", "Pending", "X"]), &[]).await.success();
    assert_eq!(rig.stored().await, ["Queued", "Pending", "New"]);
    let sent = &rig.proxy.requests()[0].1["plays"][0];
    assert_eq!(*sent, serde_json::from_str::<serde_json::Value>(ENTRY).unwrap()["play"]);
}

#[tokio::test]
async fn a_bookmark_in_format_1_says_what_is_new() {
    let rig = Rig::start().await;
    let bookmark = in_format_1(r#"{"list":["A","X"],"entries":[]}"#);
    fs::write(rig.machine.path("state/profiles/default/bookmark.json"), bookmark).unwrap();
    rig.machine.sync(&feed(["A", "B", "X"]), &[]).await.success();
    assert_eq!(rig.stored().await, ["B", "A"]);
}
