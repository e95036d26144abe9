//! Deleting a play deletes its whole listen, which stays deleted whoever brings it again.

use serde_json::json;

use super::support::*;

async fn after_deleting(server: &Account, play: Play) -> Account {
    let me = server.another().await;
    me.send(std::slice::from_ref(&play)).await;
    me.delete(&play).await;
    me
}

#[tokio::test]
async fn deleting_any_of_its_plays_deletes_a_listen_and_no_repeat() {
    let server = Account::start().await;
    let plays = [tide(Phone, 0), tide(Player, 2), tide(LastfmFile, 4), tide(Phone, 900)];
    for doomed in &plays[..3] {
        let me = server.another().await;
        me.send(&plays).await;
        me.delete(doomed).await;
        assert_eq!(me.history().await, ["Ana/Tide@900"]);
        assert_eq!(me.stored().await.len(), 1);
        me.send(&plays).await;
        me.rebuild().await;
        assert_eq!(me.history().await, ["Ana/Tide@900"]);
    }
}

#[tokio::test]
async fn another_senders_report_of_it_is_stored_and_is_no_listen() {
    let server = Account::start().await;
    for again in [
        tide(Player, -40),
        tide(Tablet, 200),
        tide(LastfmFile, 3),
        heard("BO", "Tide (Remastered)", 9).by(Speaker),
        heard("Cy", "Tide", 0).by(Speaker),
    ] {
        let me = after_deleting(&server, heard("Ana feat. Bo", "Tide", 0).lasting(200)).await;
        me.send(std::slice::from_ref(&again)).await;
        assert_eq!(me.history().await, NOTHING, "{again:?}");
        assert_eq!(me.top("artists").await, NOTHING);
        assert_eq!(me.stored().await.len(), 1);
    }
}

#[tokio::test]
async fn a_deleted_listen_takes_one_play_of_each_other_sender_and_none_of_its_own() {
    let me = after_deleting(&Account::start().await, tide(Phone, 0)).await;
    me.send(&[tide(Phone, 30)]).await;
    assert_eq!(me.history().await, ["Ana/Tide@30"]);

    let me = after_deleting(&me, tide(Phone, 0)).await;
    me.send(&[tide(Player, 2), tide(Player, 40)]).await;
    assert_eq!(me.history().await, ["Ana/Tide@40"]);
}

#[tokio::test]
async fn deleting_a_play_that_two_senders_share_leaves_their_repeats() {
    let server = Account::start().await;
    for plays in [
        [tide(Player, 0), tide(Speaker, 0), tide(Speaker, 30)],
        [tide(Phone, 0), tide(Tablet, 0).later_ms(300), tide(Tablet, 30)],
    ] {
        let me = server.another().await;
        me.send(&plays).await;
        me.delete(&plays[0]).await;
        assert_eq!(me.history().await, ["Ana/Tide@30"], "{plays:?}");
    }
}

#[tokio::test]
async fn a_sender_that_brings_the_deleted_play_itself_keeps_its_repeat() {
    let server = Account::start().await;
    for (deleted, again) in [(Phone, Tablet), (Player, Speaker)] {
        let me = after_deleting(&server, tide(deleted, 0)).await;
        me.send(&[tide(again, 0), tide(again, 30)]).await;
        assert_eq!(me.history().await, ["Ana/Tide@30"], "{again:?}");
    }
}

#[tokio::test]
async fn deleting_a_row_that_collapse_hides_leaves_the_listen() {
    let me = Account::start().await;
    let echo = tide(Phone, 0).later_ms(300);
    me.send(&[tide(Phone, 0), echo.clone(), tide(Player, 5)]).await;
    me.delete(&echo).await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
    assert_eq!(me.stored().await.len(), 2);
}

#[tokio::test]
async fn it_stays_deleted_when_its_import_is_undone() {
    let me = Account::start().await;
    let report = me.send(&[tide(LastfmFile, 0), tide(LastfmFile, 900)]).await;
    me.delete(&tide(LastfmFile, 0)).await;
    me.undo_import(&report).await;
    me.send(&[tide(Player, 3)]).await;
    assert_eq!(me.history().await, NOTHING);
}

#[tokio::test]
async fn corrections_apply_to_what_is_left_of_it() {
    let me = after_deleting(&Account::start().await, heard("Anna", "Tide", 0).on("Ports")).await;
    me.send(&[tide(Player, 3)]).await;
    for matching in [json!({"artist": "anna"}), json!({"album": "ports", "title": "tide"})] {
        assert_eq!(me.history().await, ["Ana/Tide@3"]);
        let correction = me.correct(matching, json!({"artist": "Ana"})).await;
        assert_eq!(me.history().await, NOTHING);
        me.undo(&correction).await;
    }
}

#[tokio::test]
async fn it_stays_deleted_after_a_restore_and_its_names_are_in_no_export() {
    let me = after_deleting(&Account::start().await, tide(Phone, 0).on("Ports").lasting(200)).await;
    let export = me.run(&["export"]).await.stdout;
    for name in ["tide", "ports"] {
        assert!(!export.to_lowercase().contains(name), "{export}");
    }
    let elsewhere = Account::start().await;
    elsewhere.import(&export).await;
    elsewhere.send(&[tide(Player, 150)]).await;
    assert_eq!(elsewhere.history().await, NOTHING);
}

#[tokio::test]
async fn an_older_deletion_matches_by_id_alone() {
    let me = Account::start().await;
    let id = tide(Phone, 0).id();
    let lines = [
        json!({"spinslip_export": 1, "account": "me", "exported_at": time(900)}),
        json!({"type": "deletion", "id": id, "seen_at": time(0), "source": "ingest"}),
        json!({"type": "end", "records": 1}),
    ];
    me.import(lines.map(|line| format!("{line}\n")).concat()).await;
    me.send(&[tide(Phone, 0), tide(Player, 3)]).await;
    assert_eq!(me.history().await, ["Ana/Tide@3"]);
}

#[tokio::test]
async fn it_stays_deleted_when_its_sender_is_hidden() {
    let me = after_deleting(&Account::start().await, tide(Phone, 0)).await;
    me.send(&[tide(Player, 3)]).await;
    me.hide(json!({"sender": "phone"})).await;
    assert_eq!(me.history().await, NOTHING);
}
