//! `spinslip doctor` finds what is wrong, and says what to do.

use std::fs;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use chrono::{TimeDelta, Utc};
use serde_json::Value;

use crate::backups::until_backed_up;
use crate::harness::*;

/// The messages of one check, each after its status.
#[track_caller]
pub fn found(doctor: &Finished, check: &str) -> String {
    let report: Value = serde_json::from_str(&doctor.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let has_problem = findings.iter().any(|it| it["status"] == "problem");
    assert_eq!(doctor.status.code(), Some(has_problem.into()), "{doctor:?}");
    assert!(findings.iter().all(|it| it["status"] == "ok" || it["advice"].is_string()), "{report}");
    let line = |it: &Value| {
        format!("{}: {}", it["status"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    findings.iter().filter(|it| it["check"] == check).map(line).collect::<Vec<_>>().join("\n")
}

async fn assert_finds(database: &Database, flags: &[&str], check: &str, start: &str) {
    let found = found(&database.run(&[&["doctor", "--json"], flags].concat()).await, check);
    assert!(found.starts_with(start), "{found}");
}

#[tokio::test]
async fn a_sound_server_passes_and_is_left_as_it_was() {
    let folder = scratch_dir();
    let token = run_in(folder.path(), &["token", "create"]).await;
    let server = Server::in_folder(folder.path()).await;
    let phone = server.visitor.with_token(token.success());
    phone.send_plays(&plays(0..2)).await.json(200);
    until_backed_up(&folder.path().join("backups")).await;

    let doctor =
        run_in(folder.path(), &["doctor", "--json", "--public-url", &server.visitor.base_url])
            .await;
    for check in ["database", "clock", "backups", "proxy"] {
        assert!(found(&doctor, check).starts_with("ok: "), "{doctor:?}");
    }
    assert!(
        found(&doctor, "database").contains("2 plays")
            && found(&doctor, "disk").contains("is free")
    );
    assert_eq!(phone.stored_plays().await.len(), 2);
    server.stop().await;
    assert!(
        run_in(folder.path(), &["doctor"])
            .await
            .stdout
            .starts_with("ok       database  PostgreSQL")
    );
}

#[tokio::test]
async fn a_database_that_is_missing_unused_read_only_or_newer_is_a_problem() {
    let nowhere = scratch_dir().path().join("data");
    assert!(
        found(&run_in(&nowhere, &["doctor", "--json"]).await, "database")
            .starts_with("problem: There is no database")
    );
    assert!(!nowhere.exists());

    let database = Database::create().await;
    assert_finds(&database, &[], "database", "problem: No spinslip has ever used").await;
    database.run(&["account", "list"]).await.success();
    assert_finds(&database, &[], "database", "ok").await;
    database.alter("SET default_transaction_read_only = on").await;
    assert_finds(&database, &[], "database", "problem: No play can be stored").await;
    database.alter("RESET ALL").await;
    database.execute("UPDATE spinslip.migrations SET version = 9999 WHERE version = 1").await;
    assert_finds(&database, &[], "database", "problem: A newer spinslip").await;
}

#[tokio::test]
async fn a_clock_that_disagrees_with_a_player_its_own_past_or_the_database_is_found() {
    let app = Fixture::start().await;
    let early = with(play(1), "seen_at", (Utc::now() + TimeDelta::hours(2)).to_rfc3339());
    app.phone.send_plays(&[early]).await.json(200);
    app.server.stop().await;
    let database = &app.database;
    assert_finds(database, &[], "clock", "warning: This week 1 play came dated in the future")
        .await;
    database
        .execute("UPDATE spinslip.sync_log SET last_at = now() + interval '3 days 1 hour'")
        .await;
    assert_finds(database, &[], "clock", "problem: It is").await;

    let fast_clock = "CREATE FUNCTION public.now() RETURNS timestamptz RETURN pg_catalog.now() + interval '61 minutes'";
    database.execute(fast_clock).await;
    database.alter("SET search_path = public, pg_catalog").await;
    assert_finds(database, &[], "clock", "problem: The database's clock is 1 hour ahead").await;
}

#[tokio::test]
async fn backups_that_are_off_missing_old_damaged_or_failing_are_found() {
    let (app, folder) = (Fixture::start().await, scratch_dir());
    app.phone.send_plays(&[play(1)]).await.json(200);
    let database = &app.database;
    assert_finds(database, &[], "backups", "warning: No automatic backups").await;

    // The doctor is not told of the folder that the server was given.
    let server = Server::on(database, &["--backup-dir", folder.path().to_str().unwrap()]).await;
    until("it is made", async || server.process.stderr().contains("made a backup")).await;
    let (backup, old) = (
        until_backed_up(folder.path()).await,
        folder.path().join("spinslip-2020-01-01-000000.backup"),
    );
    server.stop().await;
    assert_finds(database, &[], "backups", "ok: The last backup").await;
    let emptied = Database::create().await;
    emptied.run(&["account", "list"]).await.success();
    let flags = ["--backup-dir", folder.path().to_str().unwrap()];
    assert_finds(&emptied, &flags, "backups", "problem: The database holds 0 plays").await;
    fs::rename(backup, &old).unwrap();
    assert_finds(database, &[], "backups", "problem: The last backup is").await;
    fs::File::options()
        .write(true)
        .open(&old)
        .unwrap()
        .set_len(old.metadata().unwrap().len() - 1)
        .unwrap();
    assert_finds(database, &[], "backups", "problem: The last backup, ").await;
    fs::remove_file(old).unwrap();
    assert_finds(database, &[], "backups", "problem: There is no backup").await;
    database
        .execute("UPDATE spinslip.backup_status SET failure = 'no room', failing_since = now()")
        .await;
    assert_finds(database, &[], "backups", "problem: The last automatic backup failed: no room")
        .await;
}

#[tokio::test]
async fn a_new_backup_settles_plays_removed_on_purpose_and_the_older_one_stays() {
    let (app, folder, emptied) = (Fixture::start().await, scratch_dir(), Database::create().await);
    app.phone.send_plays(&[play(1)]).await.json(200);
    let older = folder.path().join("spinslip-2020-01-01-000000.backup");
    app.run(&["backup", older.to_str().unwrap()]).await.success();
    emptied.run(&["account", "list"]).await.success();
    let folder = folder.path().to_str().unwrap();
    let advice = emptied.run(&["doctor", "--backup-dir", folder]).await.stdout;
    assert!(advice.contains(&format!("If you did, run `spinslip backup {folder}`")), "{advice}");

    emptied.run(&["backup", folder]).await.success();
    assert_finds(&emptied, &["--backup-dir", folder], "backups", "ok: The last backup").await;
    assert!(older.exists());
}

/// `tests/outside` does this with real proxies.
#[tokio::test]
async fn an_address_that_does_not_lead_to_the_server_is_a_problem() {
    let app = Fixture::start().await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let answer = async move |uri: axum::http::Uri| match uri.path().split('/').nth(1).unwrap() {
        "sign-in" => Redirect::to("/200").into_response(),
        "elsewhere" => {
            Redirect::to(&format!("http://localhost:{}/200", address.port())).into_response()
        }
        status => status.parse::<StatusCode>().unwrap().into_response(),
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    for (url, start) in [
        (format!("http://{address}/200"), "problem: Every batch gets a 200"),
        (format!("http://{address}/403"), "problem: Every batch gets a 403"),
        (format!("http://{address}/sign-in"), "problem: Every batch gets a 200"),
        (format!("http://{address}/elsewhere"), "problem: Batches are redirected"),
        (format!("http://{address}/502"), "problem: A batch gets a 502 and is not stored"),
        (format!("https://{address}"), "problem: Nothing answers"),
        (
            format!("{}/unstripped", app.server.visitor.base_url),
            "problem: Batches reach spinslip changed",
        ),
    ] {
        assert_finds(&app.database, &["--public-url", &url], "proxy", start).await;
    }
}
