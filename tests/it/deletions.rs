//! A deleted play stays away, also when it comes again under a new id.

use crate::harness::*;

async fn titles(phone: &Api) -> Vec<String> {
    let plays = phone.stored_plays().await;
    plays.iter().map(|play| play["title"].as_str().unwrap().to_owned()).collect()
}

async fn with_tide_deleted() -> Fixture {
    let app = Fixture::start().await;
    app.phone.send_plays(&[play_at(1, "Tide", 0)]).await.json(200);
    assert_eq!(app.delete_play(&play_at(1, "Tide", 0)).await, 204);
    app
}

#[tokio::test]
async fn a_phones_second_trigger_does_not_bring_it_back() {
    let app = with_tide_deleted().await;
    for (id, offset_ms) in [(2, 30), (3, -30), (4, 0), (5, 999)] {
        let again = app.phone.send_plays(&[play_at(id, "TIDE", offset_ms)]).await;
        assert!(app.server.visitor.card("/now.json", "title").await.is_empty(), "{offset_ms}");
        assert_eq!(again.summary(), "0 new, 1 dup");
    }
    app.player.submit_listens("single", &[listen("Tide", 0)]).await.json(200);
    assert!(titles(&app.phone).await.is_empty());
    assert_eq!(app.database.count("spinslip.plays WHERE title <> ''").await, 0);
}

#[tokio::test]
async fn other_plays_beside_a_deleted_one_are_stored() {
    let app = with_tide_deleted().await;
    let batch = [play_at(2, "Tide", 1000), play_at(3, "Other", 30), play_at(4, "Tide", -1000)];
    assert_eq!(app.phone.send_plays(&batch).await.summary(), "3 new, 0 dup");

    // This one collapses with the deleted play and with the repeat, and takes only itself away.
    assert_eq!(app.phone.send_plays(&[play_at(5, "Tide", 500)]).await.summary(), "0 new, 1 dup");
    assert_eq!(titles(&app.phone).await, ["Tide", "Other", "Tide"]);

    let other = app.server.new_account("other").await;
    assert_eq!(other.send_plays(&[play_at(6, "Tide", 30)]).await.summary(), "1 new, 0 dup");
}

#[tokio::test]
async fn it_stays_away_when_it_comes_during_the_deletion() {
    let app = Fixture::start().await;
    let (first, second) = (play_at(1, "Tide", 0), [play_at(2, "Tide", 30)]);
    app.phone.send_plays(std::slice::from_ref(&first)).await.json(200);
    let lock = app.database.hold_batches_on("2024-01-01").await;
    let send = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.phone.send_plays(&second).await.json(200)
    };
    let release = async {
        app.database.until_sessions_wait_for_locks(2).await;
        drop(lock);
    };
    assert_eq!(tokio::join!(app.delete_play(&first), send, release).0, 204);
    assert!(titles(&app.phone).await.is_empty());
}

#[tokio::test]
async fn it_stays_away_after_a_restore_until_the_last_restore_is_undone() {
    let app = with_tide_deleted().await;
    let mut restores = Vec::new();
    let phone = app.server.new_account("other").await;
    for n in [10, 11] {
        app.phone.send_plays(&[play(n)]).await.json(200);
        let export = app.run(&["export"]).await.stdout;
        restores.push(app.import(export, &["--account", "other"]).await["import_id"].to_string());
    }
    for (restore, summary) in restores.iter().zip(["0 new, 1 dup", "1 new, 0 dup"]) {
        app.run(&["import", "--account", "other", "--undo", restore]).await.success();
        assert_eq!(phone.send_plays(&[play_at(1, "Tide", 0)]).await.summary(), summary);
    }

    let phone = app.server.new_account("third").await;
    app.import(app.run(&["export"]).await.stdout, &["--account", "third"]).await;
    assert_eq!(phone.send_plays(&[play_at(2, "Tide", 30)]).await.summary(), "0 new, 1 dup");
}
