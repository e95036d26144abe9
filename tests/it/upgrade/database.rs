//! A release's database, after today's migrations.

use std::collections::BTreeSet;

use md5::Md5;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::release::*;
use crate::harness::*;

const LASTFM: &str = "/2.0/?format=json";

/// The titles of the plays that were added and removed since the release listed them.
async fn changes(app: &Upgraded) -> [Vec<String>; 2] {
    let named = |plays: &[Value]| -> BTreeSet<_> {
        plays.iter().map(|it| [text(&it["title"]), text(&it["id"])].map(str::to_owned)).collect()
    };
    let old = named(list(&app.release.expected["replies"]["successor"]["/v1/plays"]["plays"]));
    let new = named(&app.phone().stored_plays().await);
    [&new - &old, &old - &new].map(|plays| plays.into_iter().map(|[title, _]| title).collect())
}

async fn plays_of(app: &Upgraded, artist: &str) -> u64 {
    let top = app.phone().get("/v1/top/artists").await.json(200);
    let row = list(&top["top"]).iter().find(|row| row["name"] == artist);
    row.map_or(0, |row| row["plays"].as_u64().unwrap())
}

#[tokio::test]
async fn the_dump_has_rows_in_every_table() {
    let database = Release::open().database().await;
    let tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'spinslip'";
    let tables = database.column(tables).await;
    assert_eq!(tables.len(), 15, "{tables:?}");
    for table in tables {
        assert!(database.count(&format!("spinslip.{table}")).await > 0, "{table} is empty");
    }
}

#[tokio::test]
async fn all_that_the_release_answered_is_answered_the_same() {
    let app = Upgraded::start().await;
    let expected = &app.release.expected;
    app.assert_same_replies().await;
    app.server.visitor.get("/u/side-b/now.json").await.error(404);
    assert_eq!(app.server.visitor.get("/1/user/me/listens").await.status, 401);

    for account in ["me", "side-b"] {
        let imports = app.run(&["import", "--list", "--json", "--account", account]).await.json();
        assert_includes(&imports, &expected["import lists"][account], account);
    }
    app.release.assert_exported(app.run(&["export"]).await.success());

    let path = format!("/{}", text(&expected["cover"]["path"]));
    let cover = app.server.visitor.request(Method::GET, &path).send().await.unwrap();
    let checksum = hex::encode(Sha256::digest(cover.bytes().await.unwrap()));
    assert_eq!(checksum, text(&expected["cover"]["sha256"]));
}

#[tokio::test]
async fn every_token_and_session_key_still_sends_plays() {
    let app = Upgraded::start().await;
    let (visitor, secret) = (&app.server.visitor, |name| app.release.secret(name));
    for (n, name) in ["rotated", "successor", "legacy", "side-b"].into_iter().enumerate() {
        let phone = visitor.with_token(secret(name));
        assert_eq!(phone.send_plays(&[play(100 + n)]).await.summary(), "1 new, 0 dup", "{name}");
    }
    visitor.with_token(secret("revoked")).send_plays(&[play(200)]).await.error(401);
    let player = visitor.as_player(secret("rotated"));
    player.submit_listens("single", &[listen("A Listen", 0)]).await.json(200);

    for name in ["legacy session key", "successor session key"] {
        let form = [
            ("method", "track.scrobble"),
            ("sk", secret(name)),
            ("artist", "The Harbour Lights"),
            ("track", name),
            ("timestamp", "1704067200"),
        ];
        visitor.post_form(LASTFM, &form).await.json(200);
    }
    let digest = hex::encode(Md5::digest(secret("legacy")));
    let proof = hex::encode(Md5::digest(format!("me{digest}")));
    let form = [("method", "auth.getMobileSession"), ("username", "me"), ("authToken", &proof)];
    let signed_in = visitor.post_form(LASTFM, &form).await.json(200);
    assert_eq!(signed_in["session"]["key"], secret("legacy session key"));

    let added = [
        "A Listen",
        "Track 100",
        "Track 101",
        "Track 102",
        "legacy session key",
        "successor session key",
    ];
    assert_eq!(changes(&app).await, [&added[..], &[]]);
    assert_eq!(plays_of(&app, "The Harbour Lights").await, 6 + 6);
}

#[tokio::test]
async fn an_old_token_can_be_rotated_and_new_accounts_and_imports_get_free_ids() {
    let app = Upgraded::start().await;
    let tokens = "/admin/v1/accounts/side-b/tokens";
    let id = text(&app.release.expected["replies"]["admin"][tokens]["tokens"][0]["id"]);
    let rotated =
        app.server.admin.post(&format!("{tokens}/{id}/rotate"), json!({})).await.json(201);
    let laptop = app.server.visitor.with_token(text(&rotated["token"]));
    assert_eq!(laptop.stored_plays().await.len(), 2);
    app.client("side-b", "/v1/me").get("/v1/me").await.error(401);

    let newcomer = app.server.new_account("newcomer").await;
    assert_eq!(newcomer.send_plays(&[play(1)]).await.summary(), "1 new, 0 dup");
    let file = Release::path("imports/side-b.jsonl");
    let report = app.run(&["import", "--json", file.to_str().unwrap()]).await.json();
    assert!(report["files"][0]["import_id"].as_u64().unwrap() > 3, "{report}");
    assert_eq!(changes(&app).await, [&["Restored"][..], &[]]);
}

#[tokio::test]
async fn the_owner_stays_signed_in_and_an_unspent_link_works() {
    let app = Upgraded::start().await;
    let browser = app.server.visitor.with_header("cookie", app.release.secret("owner cookie"));
    let link = format!("link={}", app.release.secret("owner link"));
    for browser in [browser, Owner::by_link(&app.server, &link).await.browser] {
        let page = browser.get("/admin/tokens").await;
        assert!(page.text.contains("old player"), "{page:?}");
    }
}

#[tokio::test]
async fn sending_everything_again_adds_nothing_and_deleted_plays_stay_deleted() {
    let app = Upgraded::start().await;
    let expected = &app.release.expected;
    for request in list(&expected["requests"]) {
        let path = text(&request["path"]);
        let post = app
            .client(request["as"].as_str().unwrap_or("visitor"), path)
            .request(Method::POST, path);
        let post = match &request["body"] {
            Value::String(form) => {
                post.header("content-type", "application/x-www-form-urlencoded").body(form.clone())
            }
            body => post.json(body),
        };
        Reply::to(post).await.json(200);
    }
    assert_eq!(app.phone().send_plays(list(&expected["deleted"])).await.summary(), "0 new, 3 dup");

    for (name, import) in expected["imports"].as_object().unwrap() {
        let (file, account) = (Release::path("imports").join(name), text(&import["account"]));
        let report =
            app.run(&["import", "--json", "--account", account, file.to_str().unwrap()]).await;
        assert_eq!(report.json()["files"][0]["inserted"], 0, "{name}");
    }
    app.assert_same_replies().await;
}

#[tokio::test]
async fn a_rejected_batch_gives_up_its_good_plays_once() {
    let app = Upgraded::start().await;
    for (batch, inserted) in
        [("replayed", 0), ("of bad listens", 0), ("with good plays", 1), ("with good plays", 0)]
    {
        let id = text(&app.release.expected["rejected"][batch]);
        let receipt = app.run(&["rejected", "replay", id, "--json"]).await.json();
        assert_eq!(receipt["inserted"], inserted, "{batch}");
    }
    assert_eq!(changes(&app).await, [&["Rescued"][..], &[]]);
}

#[tokio::test]
async fn undoing_an_import_removes_what_it_added_and_no_more() {
    let app = Upgraded::start().await;
    let undo = async |name: &str| {
        let import = &app.release.expected["imports"][name];
        let (id, account) = (import["id"].to_string(), text(&import["account"]));
        app.run(&["import", "--undo", &id, "--account", account]).await.success();
    };
    undo("spotify.json").await;
    assert_eq!(changes(&app).await, [&[][..], &["Only Streamed"]]);
    assert_eq!(plays_of(&app, "The Velmor Kites").await, 2);

    undo("lastfm.csv").await;
    assert_eq!(
        changes(&app).await,
        [&[][..], &["In Both Files", "Only Streamed", "Paper Harbour"]]
    );
    assert_eq!(plays_of(&app, "The Velmor Kites").await, 0);

    undo("side-b.jsonl").await;
    let laptop = app.client("side-b", "/v1/plays");
    for rows in ["plays", "song_stats"] {
        assert_includes(&laptop.all(rows, 100).await.into(), &json!([{"title": "Flip"}]), rows);
    }
}

#[tokio::test]
async fn old_plays_collapse_with_new_twins_and_can_be_deleted() {
    let app = Upgraded::start().await;
    let twin = with(play_at(100, "Twins", 0), "seen_at", "2024-01-01T11:00:00.060Z");
    assert_eq!(app.phone().send_plays(&[twin]).await.summary(), "1 new, 0 dup");
    assert_eq!(plays_of(&app, "The Harbour Lights").await, 6);

    let path = format!("/admin/v1/accounts/me/plays/{}", text(&play(2)["id"]));
    assert_eq!(app.server.admin.delete(&path).await.status, 204);
    assert_eq!(changes(&app).await, [&[][..], &["Twins", "Twins"]]);
    assert_eq!(plays_of(&app, "The Harbour Lights").await, 5);
}

#[tokio::test]
async fn a_play_that_a_later_import_matched_outlives_the_first_import() {
    let app = Upgraded::start().await;
    let first = app.release.expected["imports"]["lastfm.csv"]["id"].to_string();
    let undone = app.run(&["import", "--json", "--undo", &first]).await.json();
    // The release recorded no overlap under the same id, so the later file is named.
    assert!(text(&undone["import_again"][0]).ends_with("spotify.json"), "{undone}");
    assert_eq!(changes(&app).await, [&[][..], &["Paper Harbour"]]);
}

#[tokio::test]
async fn old_plays_have_no_sender_and_old_tokens_become_senders() {
    let app = Upgraded::start().await;
    app.phone().send_plays(&[play(100)]).await.json(200);
    let plays = app.phone().stored_plays().await;
    let (new, old): (Vec<_>, Vec<_>) = plays.iter().partition(|it| it["title"] == "Track 100");
    assert!(new[0]["sender"].is_string() && new[0]["received_at"].is_string());
    assert!(old.iter().all(|it| it["sender"].is_null() && it["received_at"].is_null()));
}

#[tokio::test]
async fn a_migration_that_has_to_wait_lets_the_writes_behind_it_pass() {
    let database = Release::open().database().await;
    let long_read = database.hold("SELECT count(*) FROM spinslip.plays").await;
    let write_meanwhile = async {
        database.until_sessions_wait_for_locks(1).await;
        // The release's own sessions give up a lock after four seconds, and then answer 503.
        database.execute("SET lock_timeout = '4s'; UPDATE spinslip.plays SET url = url").await;
        drop(long_read);
    };
    let (server, ()) = tokio::join!(Server::on(&database, &[]), write_meanwhile);
    server.phone("me").await.send_plays(&[play(100)]).await.json(200);
}

#[tokio::test]
async fn the_history_is_counted_in_the_background() {
    let app = Upgraded::start().await;
    until("it is counted", async || app.database.count("spinslip.changed_days").await == 0).await;
    let counted =
        app.database.count("spinslip.listens WHERE account_id = 1 AND seen_at < now()").await;
    let count = "/1/user/me/listen-count";
    assert_eq!(
        counted,
        app.client("successor", count).get(count).await.json(200)["payload"]["count"]
    );
}

#[tokio::test]
async fn a_play_that_the_release_matched_and_did_not_store_is_not_doubled_after_a_restore() {
    let app = Upgraded::start().await;
    let (folder, phone) = (scratch_dir(), app.server.new_account("restored").await);
    let (export, spotify) = (folder.path().join("export"), Release::path("imports/spotify.json"));
    std::fs::write(&export, app.run(&["export"]).await.stdout).unwrap();
    for file in [export, spotify] {
        app.run(&["import", "--account", "restored", file.to_str().unwrap()]).await.success();
    }
    let [restored, original] =
        [phone, app.phone()].map(async |it| it.get("/v1/summary").await.json(200));
    assert_eq!(restored.await, original.await);
}
