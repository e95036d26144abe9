//! A backup holds everything that cannot be derived, as it was at one moment.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;
use crate::other_services::Connection;
use crate::other_services::stand_ins::{Listenbrainz, StandIn};
use crate::pages::members::account_with_secrets;
use crate::pages::{PASSWORD, join};

/// They are about one server, or its sessions.
const NOT_RESTORED: [&str; 9] = [
    "approvals",
    "backup_status",
    "installation",
    "invitations",
    "jobs",
    "migrations",
    "owner_passes",
    "sessions",
    "submissions",
];

/// Counting makes these again, with numbers of its own.
const DERIVED: [&str; 11] = [
    "count_revisions",
    "changed_days",
    "day_counts",
    "entities",
    "histogram",
    "listens",
    "other_placements",
    "placements",
    "sender_days",
    "spelling_years",
    "spellings",
];

async fn stored_rows(database: &Database) -> BTreeMap<String, Vec<String>> {
    let mut rows = BTreeMap::new();
    for table in
        database.column("SELECT tablename FROM pg_tables WHERE schemaname = 'spinslip'").await
    {
        if !NOT_RESTORED.contains(&&*table) && !DERIVED.contains(&&*table) {
            let query = format!("SELECT to_jsonb(it) FROM spinslip.{table} it ORDER BY 1");
            rows.insert(table, database.column(&query).await);
        }
    }
    rows
}

async fn charts(phone: &Api) -> Vec<Value> {
    let mut charts = Vec::new();
    for path in ["top/artists", "top/albums", "top/tracks", "listens"] {
        charts.push(phone.get(&format!("/v1/{path}")).await.json(200));
    }
    charts
}

async fn assert_round_trip(restore: impl AsyncFnOnce(&Backup) -> Database) {
    let (me, page) = account_with_secrets().await;
    let app = &me.app;
    join(&page, "bo").await;
    let service = StandIn::<Listenbrainz>::start().await;
    Connection::make(&app.server, service.request("out")).await;
    service.go_down();
    let awkward = with(play(1), "title", "a\ttab, a\nline, a \\. and a \\N, 音楽 👩‍👩‍👧");
    app.phone
        .ingest(json!({"plays": [awkward, play(2)], "song_stats": stats(0..3)}))
        .await
        .json(200);
    assert_eq!(app.delete_play(&play(2)).await, 204);
    let charts_before = charts(&app.phone).await;
    app.server.process.signal(nix::sys::signal::Signal::SIGKILL);
    // A database's own defaults must not change how values are written.
    for setting in
        ["DateStyle = 'German'", "bytea_output = 'escape'", "TimeZone = 'Asia/Kathmandu'"]
    {
        app.database.alter(&format!("SET {setting}")).await;
    }
    let backup = Backup::of(&app.database).await;
    app.database.alter("RESET ALL").await;

    let restored = restore(&backup).await;
    let before = stored_rows(&app.database).await;
    assert_eq!(stored_rows(&restored).await, before);
    for table in [
        "album_covers",
        "connections",
        "corrections",
        "imports",
        "logins",
        "loves",
        "rejected_batches",
        "song_stats",
        "tombstones",
    ] {
        assert!(!before[table].is_empty(), "{table} is empty, so it was not compared");
    }
    assert_eq!(
        restored.count("spinslip.sessions").await + restored.count("spinslip.owner_passes").await,
        0
    );

    service.recover();
    restored.execute("UPDATE spinslip.connections SET run_at = now()").await;
    let server = Server::on(&restored, &[]).await;
    let phone = server.visitor.with_token(&app.token);
    assert_eq!(charts(&phone).await, charts_before);
    assert_eq!(phone.send_plays(&[play(2)]).await.summary(), "0 new, 1 dup");
    let sign_in = [("name", "bo"), ("password", PASSWORD)];
    assert_eq!(server.visitor.post_form("/admin/sign-in", &sign_in).await.status, 303);
    assert_eq!(server.new_account("new").await.stored_plays().await.len(), 0);
    let is_relayed = async || {
        restored.count("spinslip.remote_listens").await > 0
            && restored.count("spinslip.outbox").await == 0
    };
    until("the listen that waited is relayed", is_relayed).await;
}

#[tokio::test]
async fn every_row_comes_back_and_the_server_goes_on_from_there() {
    assert_round_trip(Backup::restored).await;
}

#[tokio::test]
#[ignore = "needs another major version's bin folder in OTHER_POSTGRES_BIN; .ci/run runs it"]
async fn it_goes_to_another_version_of_postgres_and_back() {
    let other = std::env::var("OTHER_POSTGRES_BIN").unwrap();
    assert_round_trip(async |backup| {
        let folder = scratch_dir();
        let run = async |arguments: &[&str]| {
            let mut command = spinslip(arguments);
            Process::run(
                command
                    .env("SPINSLIP_DATA_DIR", folder.path())
                    .env("SPINSLIP_POSTGRES_BIN", &other),
            )
            .await
        };
        run(&["restore", backup.name()]).await.success();
        let version =
            std::fs::read_to_string(folder.path().join("postgres/data/PG_VERSION")).unwrap();
        let own = Database::host()
            .column("SELECT current_setting('server_version_num')::int / 10000")
            .await;
        assert_ne!(version.trim(), own[0]);
        std::fs::remove_file(&backup.path).unwrap();
        run(&["backup", backup.name()]).await.success();
        backup.restored().await
    })
    .await;
}

#[tokio::test]
async fn a_backup_holds_up_no_play_and_shows_none_that_came_after_it_began() {
    let app = with_plays(3).await;
    let lock = app.database.hold("LOCK spinslip.import_matches").await;
    let meanwhile = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.phone.send_plays(&plays(3..6)).await.json(200);
        app.server.new_account("late").await.send_plays(&plays(0..1)).await.json(200);
        drop(lock);
    };
    let (backup, ()) = tokio::join!(Backup::of(&app.database), meanwhile);
    let restored = backup.restored().await;
    assert_eq!(
        [restored.count("spinslip.plays").await, restored.count("spinslip.accounts").await],
        [3, 1]
    );
}

#[tokio::test]
async fn under_load_it_holds_whole_batches_and_all_that_were_acknowledged_before() {
    let (app, sent) = (Fixture::start().await, AtomicUsize::new(0));
    let load = async {
        for n in 0.. {
            let batch = json!({"plays": plays(n * 20..n * 20 + 20), "song_stats": [stat(n)]});
            app.phone.ingest(batch).await.json(200);
            sent.store(n + 1, SeqCst);
        }
    };
    let back_up = async {
        until("plays are coming in", async || sent.load(SeqCst) >= 5).await;
        (sent.load(SeqCst), Backup::of(&app.database).await)
    };
    let (sent_before, backup) =
        tokio::select! { done = back_up => done, () = load => unreachable!() };
    let restored = backup.restored().await;
    let batches = restored.count("spinslip.song_stats").await;
    assert!(batches >= sent_before);
    assert_eq!(restored.count("spinslip.plays").await, batches * 20);
}

#[tokio::test]
async fn a_role_that_owns_only_the_schema_can_restore_and_back_up() {
    let backup = Backup::of(&with_plays(3).await.database).await;
    let database = Database::create().await.as_schema_owner("").await;
    database.run(&["account", "list"]).await.success();
    assert_eq!(database.run(&["restore", backup.name(), "--json"]).await.json()["plays"], 3);
    assert_eq!(database.run(&["backup", backup.name(), "--json"]).await.json()["plays"], 3);
}

#[tokio::test]
async fn a_table_or_column_that_somebody_added_does_not_spoil_the_backup() {
    let app = with_plays(3).await;
    app.database.execute("CREATE TABLE spinslip.\"my \"\"copy\" AS TABLE spinslip.plays; ALTER TABLE spinslip.plays ADD note int DEFAULT 1").await;
    assert_eq!(Backup::of(&app.database).await.restored().await.count("spinslip.plays").await, 3);
}
