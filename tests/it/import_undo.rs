//! An import can be undone exactly, and one that was interrupted is finished by running it again.

use nix::sys::signal::Signal;
use serde_json::json;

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

#[tokio::test]
async fn undo_names_the_files_that_can_now_add_what_it_removed() {
    let app = Fixture::start().await;
    let fine = app.import(sample_export("lastfm_uts.csv"), &[]).await;
    let coarse = app.import(sample_export("lastfm_headerless.csv"), &[]).await;
    assert_eq!(app.undo(&fine).await["import_again"], json!([coarse["file"]]));
    assert_eq!(app.import(sample_export("lastfm_headerless.csv"), &[]).await["inserted"], 6);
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
