//! No good file gives way to a bad one, and a refused restore changes nothing.

use std::fs::{self, File};
use std::io::{Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use nix::sys::signal::Signal;

use super::*;

fn repacked(bytes: &[u8], change: impl Fn(String) -> String) -> Vec<u8> {
    let mut text = String::new();
    GzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(change(text).as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn the_file_is_private_and_a_failed_backup_leaves_the_last_one() {
    let app = with_plays(4).await;
    let backup = Backup::of(&app.database).await;
    assert_eq!(mode(&backup.path), 0o600);
    let good = fs::read(&backup.path).unwrap();
    let assert_kept = |failed: Finished, reason| {
        failed.assert_error(reason);
        assert_eq!(fs::read(&backup.path).unwrap(), good, "{reason}");
        assert_eq!(names_in(backup.folder.path()), ["all.backup"], "{reason}");
    };
    let arguments = ["backup", backup.name()];

    let empty = Database::create().await;
    assert_kept(empty.run(&arguments).await, "has never used this database");
    empty.run(&["account", "list"]).await.success();
    assert_kept(empty.run(&arguments).await, "holds 4 plays of 1 account, and the database only 0");
    let newer = repacked(&good, |text| text.replacen("backup\":1", "backup\":2", 1));
    fs::write(&backup.path, &newer).unwrap();
    app.run(&arguments).await.assert_error("a newer spinslip made that backup");
    assert_eq!(fs::read(&backup.path).unwrap(), newer);
    fs::write(&backup.path, &good).unwrap();
    for missing in ["usb/", "usb/all.backup"] {
        let path = format!("{}/{missing}", backup.folder.path().display());
        assert_kept(app.run(&["backup", &path]).await, "there is no such folder");
    }
    let mistyped = scratch_dir().path().join("data");
    assert_kept(run_in(&mistyped, &arguments).await, "there is no database in");
    assert!(!mistyped.exists());

    let _lock = app.database.hold("LOCK spinslip.import_matches").await;
    let cut_off = async {
        app.database.until_sessions_wait_for_locks(1).await;
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        app.database
            .execute(&format!("SELECT pg_terminate_backend(pid, 5000) FROM {waiting}"))
            .await;
    };
    assert_kept(tokio::join!(app.run(&arguments), cut_off).0, "cannot back up");

    let mut interrupted =
        Process::spawn(spinslip(&arguments).env("DATABASE_URL", app.database.url.as_str()));
    app.database.until_sessions_wait_for_locks(1).await;
    interrupted.signal(Signal::SIGINT);
    assert_kept(interrupted.finish().await, "interrupted");
}

#[tokio::test]
async fn a_cut_or_damaged_file_is_refused_before_anything_is_made() {
    let backup = Backup::of(&with_plays(50).await.database).await;
    let good = fs::read(&backup.path).unwrap();
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 0x10], &good[at + 1..]].concat();
    let mut cases = vec![
        (Vec::new(), "cut short"),
        (b"{\"type\":\"play\"}\n".to_vec(), "not a backup"),
        (repacked(&good, |_| "some other archive".to_owned()), "not a backup"),
        ([&good[..], b"and a tail that is no gzip"].concat(), "damaged"),
        (repacked(&good, |text| text + "a row too many\n"), "damaged"),
        (
            repacked(&good, |text| text[..=text.trim_end().rfind('\n').unwrap()].to_owned()),
            "damaged",
        ),
        (repacked(&good, |text| text.replacen("backup\":1", "backup\":2", 1)), "a newer spinslip"),
        (
            repacked(&good, |text| text.replacen("version\":", "version\":99", 1)),
            "a newer spinslip",
        ),
    ];
    // The first ten bytes are gzip's header, which holds none of the data.
    for at in (10..good.len()).step_by(good.len() / 25).chain(good.len() - 8..good.len()) {
        cases.extend([(good[..at].to_vec(), "cut short"), (flipped(at), "use an earlier backup")]);
    }
    let data_dir = backup.folder.path().join("data");
    for (bytes, reason) in cases {
        fs::write(&backup.path, bytes).unwrap();
        let refused = run_in(&data_dir, &["restore", backup.name()]).await;
        refused.assert_error(reason);
        assert_eq!((refused.status.code(), data_dir.exists()), (Some(1), false));
    }
}

#[tokio::test]
async fn rows_that_the_database_refuses_leave_it_as_it_was() {
    let backup = Backup::of(&with_plays(5).await.database).await;
    let bad =
        repacked(&fs::read(&backup.path).unwrap(), |text| text.replace("\tphone\t", "\t\\N\t"));
    fs::write(&backup.path, bad).unwrap();
    let database = Database::create().await;
    let tables =
        "SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('spinslip') ORDER BY 1";
    for _blank_and_then_set_up in 0..2 {
        let before = database.column(tables).await;
        database.run(&["restore", backup.name()]).await.assert_error("violates not-null");
        assert_eq!(database.column(tables).await, before);
        database.run(&["account", "list"]).await.success();
    }
    assert_eq!(database.count("spinslip.plays").await, 0);
}

#[tokio::test]
async fn a_database_that_holds_data_is_refused() {
    let backup = Backup::of(&with_plays(5).await.database).await;
    let in_use = with_plays(1).await;
    let refused = in_use.run(&["restore", backup.name()]).await;
    refused.assert_error("already holds data, such as plays");
    assert_eq!((refused.status.code(), in_use.phone.stored_plays().await.len()), (Some(1), 1));

    for (command, table) in
        [(&["token", "create"][..], "tokens"), (&["account", "create", "bo"], "accounts")]
    {
        let database = Database::create().await;
        database.run(command).await.success();
        database.run(&["restore", backup.name()]).await.assert_error(table);
        assert_eq!(database.count("spinslip.plays").await, 0);
    }
}

#[tokio::test]
async fn a_play_that_arrives_as_the_restore_begins_is_not_wiped() {
    let backup = Backup::of(&with_plays(5).await.database).await;
    let database = Database::create().await;
    database.run(&["account", "list"]).await.success();
    let insert =
        "INSERT INTO spinslip.plays (account_id, seen_at, track_key, id, source, title, artist)
        VALUES (1, now(), 1, gen_random_uuid(), 'ingest', 'Low Tide', 'Ana')";
    let mut writer = database.hold(insert).await;
    let commit = async {
        database.until_sessions_wait_for_locks(1).await;
        sqlx::raw_sql("COMMIT").execute(&mut writer).await.unwrap();
    };
    let arguments = ["restore", backup.name()];
    tokio::join!(database.run(&arguments), commit).0.assert_error("already holds data");
    assert_eq!(database.column("SELECT title FROM spinslip.plays").await, ["Low Tide"]);
}

#[tokio::test]
async fn it_goes_through_standard_output_and_input() {
    let (app, folder, target) = (with_plays(5).await, scratch_dir(), Database::create().await);
    let path = folder.path().join("piped");
    let mut out = spinslip(&["backup", "-"]);
    out.env("DATABASE_URL", app.database.url.as_str()).stdout(File::create(&path).unwrap());
    assert!(Process::spawn_logging_to(&mut out, scratch_dir()).wait().await.success());
    let mut back_in = spinslip(&["restore", "-"]);
    back_in.env("DATABASE_URL", target.url.as_str()).stdin(File::open(&path).unwrap());
    assert!(
        Process::run(&mut back_in).await.success().starts_with("Restored 5 plays of 1 account")
    );
    assert_eq!(target.count("spinslip.plays").await, 5);
}

#[tokio::test]
async fn a_folder_stands_for_its_newest_backup_unless_that_has_lost_the_history() {
    let (app, folder) = (with_plays(5).await, scratch_dir());
    let name = folder.path().to_str().unwrap();
    let restore = async || Database::create().await.run(&["restore", name, "--json"]).await;
    restore().await.assert_error("there is no backup in");
    app.run(&["backup", folder.path().join("spinslip-2020-01-01-000000.backup").to_str().unwrap()])
        .await
        .success();
    app.phone.send_plays(&plays(5..6)).await.json(200);
    app.run(&["backup", name]).await.success();
    assert_eq!(restore().await.json()["plays"], 6);

    let (after_a_loss, soon) =
        (with_plays(1).await, chrono::Utc::now() + chrono::TimeDelta::minutes(5));
    for (name, reason) in [
        (soon.format("spinslip-%F-%H%M%S.backup").to_string(), "far fewer plays than"),
        ("spinslip-2999-01-01-000000.backup".to_owned(), "is dated in the future"),
    ] {
        after_a_loss.run(&["backup", folder.path().join(name).to_str().unwrap()]).await.success();
        restore().await.assert_error(reason);
    }
}
