//! An import can be undone exactly, and one that was interrupted is finished by running it again.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;

fn history(plays: usize) -> String {
    (0..plays).fold("artist,title,time\n".to_owned(), |file, n| {
        file + &format!("A,Track {n},{}\n", 1_704_067_200 + n * 300)
    })
}

#[tokio::test]
async fn undo_removes_only_what_that_import_added() {
    let app = Fixture::start().await;
    app.server.new_account("other").await;
    app.phone.send_plays(&[play(1)]).await.json(200);
    app.import(history(3), &[]).await;
    app.import(history(5), &["--account", "other"]).await;
    let second = app.import(history(5), &[]).await;
    let id = second["import_id"].to_string();
    app.run(&["import", "--undo", &id, "--account", "other"])
        .await
        .assert_error("there is no import");

    assert_eq!(app.delete_play(&app.phone.stored_plays().await[0]).await, 204);
    assert_eq!(app.undo(&second).await, json!({"removed": 1, "import_again": []}));
    assert_eq!(app.phone.stored_plays().await.len(), 4);
    assert_eq!(app.import(history(5), &[]).await["inserted"], 1);
}

/// A file of these tracks, each stamped `delay` seconds after `listen` below would stamp it.
fn file(header: &str, tracks: &[i64], delay: i64) -> String {
    tracks.iter().fold(format!("artist,title,{header}\n"), |file, n| {
        file + &format!("The Harbour Lights,Track {n},{}\n", 1_704_067_200 + n * 3600 + delay)
    })
}

fn heard(n: i64) -> Value {
    listen(&format!("Track {n}"), n * 3600)
}

async fn titles(app: &Fixture) -> Vec<String> {
    let mut titles = app.server.visitor.card("/now.json?limit=50", "title").await;
    titles.sort();
    titles
}

#[tokio::test]
async fn a_play_that_a_player_also_sent_outlives_its_import() {
    let app = Fixture::start().await;
    let import = app.import(file("time", &[1, 2], 0), &[]).await;
    app.player.submit_listens("single", &[heard(1)]).await.json(200);
    let undone = app.undo(&import).await;
    assert_eq!(titles(&app).await, ["Track 1"]);
    assert_eq!(undone, json!({"removed": 1, "kept": 1, "import_again": []}));
    assert_eq!(app.phone.stored_plays().await[0]["sender"], "phone");
}

#[tokio::test]
async fn a_player_that_sends_while_the_import_commits_keeps_its_play_too() {
    let app = Fixture::start().await;
    let lock = app.database.hold_batches_on("2024-01-01").await;
    let send = async {
        app.database.until_sessions_wait_for_locks(1).await;
        let release = async {
            app.database.until_sessions_wait_for_locks(2).await;
            drop(lock);
        };
        let listens = [heard(1)];
        tokio::join!(app.player.submit_listens("single", &listens), release).0.json(200);
    };
    let (import, ()) = tokio::join!(app.import(file("time", &[1, 2], 0), &[]), send);
    app.undo(&import).await;
    assert_eq!(titles(&app).await, ["Track 1"]);
}

#[tokio::test]
async fn a_play_that_a_later_file_also_holds_goes_only_with_that_file() {
    let app = Fixture::start().await;
    // The same source, another source at the same second, and another a little later.
    for (header, delay) in [("time", 0), ("uts", 0), ("uts", 3)] {
        let first = app.import(file("time", &[1, 2], 0), &[]).await;
        let later = app.import(file(header, &[2, 3], delay), &[]).await;
        app.undo(&first).await;
        assert_eq!(titles(&app).await, ["Track 2", "Track 3"], "{header} {delay}");
        assert_eq!(app.import(file(header, &[2, 3], delay), &[]).await["inserted"], 0);
        assert_eq!(app.undo(&later).await["removed"], 2);
    }
}

#[tokio::test]
async fn a_deleted_play_that_a_file_matched_stays_away_when_the_file_is_undone_and_imported_again()
{
    let app = Fixture::start().await;
    app.player.submit_listens("single", &[heard(1)]).await.json(200);
    let import = app.import(file("time", &[1, 2], 40), &[]).await;
    assert_eq!(app.delete_play(&app.phone.stored_plays().await[1]).await, 204);
    app.undo(&import).await;
    app.import(file("time", &[1, 2], 40), &[]).await;
    assert_eq!(titles(&app).await, ["Track 2"]);
}

#[tokio::test]
async fn a_play_that_outlived_its_file_is_not_doubled_by_a_corrected_file() {
    let app = Fixture::start().await;
    let first = app.import(file("time", &[1], 0), &[]).await;
    app.import(file("uts", &[1], 40), &[]).await;
    app.undo(&first).await;
    app.import(file("time", &[1], 38), &[]).await;
    assert_eq!(titles(&app).await, ["Track 1"]);
}

#[tokio::test]
async fn the_same_file_twice_is_one_import() {
    let app = Fixture::start().await;
    let first = app.import(history(3), &[]).await;
    assert_eq!(app.import(history(3), &[]).await["import_id"], Value::Null);
    assert_eq!(app.undo(&first).await["removed"], 3);
}

#[tokio::test]
async fn after_any_imports_and_undos_a_play_is_there_exactly_while_somebody_claims_it() {
    for seed in 0..3 {
        let (app, rng) = (Fixture::start().await, &mut StdRng::seed_from_u64(seed));
        let (mut live, mut imports) = (Vec::new(), Vec::<(Value, Vec<i64>)>::new());
        for step in 0..16 {
            let tracks: Vec<i64> = (0..6).filter(|_| rng.random_bool(0.5)).collect();
            match rng.random_range(0..6) {
                0 => {
                    let n = rng.random_range(0..3);
                    app.player.submit_listens("single", &[heard(n)]).await.json(200);
                    live.push(n);
                }
                1 | 2 if !imports.is_empty() => {
                    app.undo(&imports.remove(rng.random_range(0..imports.len())).0).await;
                }
                _ => {
                    // A track of its own makes each file a new one.
                    let tracks = [tracks, vec![100 + step]].concat();
                    let (header, delay) = if rng.random() { ("time", 0) } else { ("uts", 3) };
                    imports.push((app.import(file(header, &tracks, delay), &[]).await, tracks));
                }
            }
            let claimed = live.iter().chain(imports.iter().flat_map(|(_, tracks)| tracks));
            let expected: BTreeSet<_> = claimed.map(|n| format!("Track {n}")).collect();
            assert_eq!(titles(&app).await, Vec::from_iter(expected), "seed {seed}, step {step}");
        }
    }
}

#[tokio::test]
async fn a_killed_import_is_finished_under_its_own_id() {
    let app = Fixture::start().await;
    let folder = scratch_dir();
    let path = folder.path().join("history.csv");
    std::fs::write(&path, history(5000)).unwrap();
    // Only the last of its batches has to wait.
    let lock = app.database.hold_batches_on("2024-01-17").await;
    let mut command = spinslip(&["import", path.to_str().unwrap()]);
    let mut import = Process::spawn(command.env("DATABASE_URL", app.database.url.as_str()));
    app.database.until_sessions_wait_for_locks(1).await;
    import.signal(Signal::SIGKILL);
    import.wait().await;
    assert!(app.database.count("spinslip.plays").await < 5000);
    drop(lock);
    let interrupted = app.run(&["import", "--list", "--json"]).await.json()["imports"][0].take();
    assert!(interrupted["finished_at"].is_null());

    let finished = app.import(history(5000), &[]).await;
    assert_eq!(finished["import_id"], interrupted["id"]);
    assert_eq!(app.undo(&finished).await["removed"], 5000);
}

#[tokio::test]
async fn plays_do_not_queue_behind_a_deletion_that_waits_for_an_undo() {
    let app = Fixture::start().await;
    let report = app.import(history(3), &[]).await;
    app.phone.send_plays(&[play(1)]).await.json(200);
    let imported = "SELECT FROM spinslip.plays WHERE import_id IS NOT NULL FOR UPDATE";
    let lock = app.database.hold(imported).await;
    let delete = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.delete_play(&play(1)).await
    };
    let send = async {
        app.database.until_sessions_wait_for_locks(2).await;
        assert_eq!(app.phone.send_plays(&[play(2)]).await.summary(), "1 new, 0 dup");
        assert!(app.database.sessions_waiting_for_locks().await >= 2, "the deletion still waits");
        drop(lock);
    };
    let (undone, deleted, ()) = tokio::join!(app.undo(&report), delete, send);
    assert_eq!((&undone["removed"], deleted), (&json!(3), 204));
    assert_eq!(app.phone.stored_plays().await[0]["id"], play(2)["id"]);
}

/// The undo is stopped at the middle play. One play before it has gone by then, and one is still to go.
#[tokio::test]
async fn plays_go_on_during_an_undo_and_those_that_a_player_claims_meanwhile_stay() {
    let app = Fixture::start().await;
    let report = app.import(history(3), &[]).await;
    let in_scan_order = app.database.column("SELECT id FROM spinslip.plays ORDER BY ctid").await;
    let stored = app.phone.stored_plays().await;
    let resent = |place: usize| {
        let it = stored.iter().find(|it| it["id"] == in_scan_order[place]).unwrap();
        [
            json!({"id": it["id"], "title": it["title"], "artist": it["artist"], "seen_at": it["seen_at"]}),
        ]
    };
    let middle = format!("SELECT FROM spinslip.plays WHERE id = '{}' FOR UPDATE", in_scan_order[1]);
    let lock = app.database.hold(&middle).await;
    let meanwhile = async {
        app.database.until_sessions_wait_for_locks(1).await;
        assert_eq!(app.phone.send_plays(&[play(7)]).await.summary(), "1 new, 0 dup");
        assert_eq!(app.phone.send_plays(&resent(2)).await.summary(), "0 new, 1 dup");
        let release = async {
            app.database.until_sessions_wait_for_locks(2).await;
            drop(lock);
        };
        let gone = resent(0);
        assert_eq!(tokio::join!(app.phone.send_plays(&gone), release).0.summary(), "1 new, 0 dup");
    };
    let (undone, ()) = tokio::join!(app.undo(&report), meanwhile);
    assert_eq!(undone, json!({"removed": 2, "kept": 1, "import_again": []}));
    assert_eq!(app.database.count("spinslip.plays WHERE import_id IS NULL").await, 3);
    assert_eq!(
        app.phone.get("/v1/listens").await.json(200)["listens"].as_array().unwrap().len(),
        3
    );
}
