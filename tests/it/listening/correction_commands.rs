//! Corrections and the rebuild, from the command line.

use serde_json::json;

use super::support::*;
use crate::harness::Finished;

async fn run(me: &Account, line: &str) -> Finished {
    me.run(&Vec::from_iter(line.split(' '))).await
}

#[tokio::test]
async fn a_correction_is_tried_made_listed_and_undone() {
    let me = Account::start().await.another().await;
    me.send(&[song("Anna", "Tide")]).await;
    let add = "correction add --json --artist anna --set-artist Ana";
    let tried = run(&me, &format!("{add} --dry-run")).await.json();
    assert_eq!(tried, json!({"id": null, "listens": 1}));
    assert_eq!(me.history().await, ["Anna/Tide@0"]);

    let id = text(&run(&me, add).await.json()["id"]);
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
    let listed = run(&me, "correction list --json").await.json();
    assert_eq!(listed, json!({"corrections": me.corrections().await}));
    assert!(run(&me, "correction list").await.success().contains(&id));

    run(&me, &format!("correction undo {id}")).await.success();
    assert_eq!(me.history().await, ["Anna/Tide@0"]);
    run(&me, &format!("correction undo {id}")).await.assert_error("correction");
}

#[tokio::test]
async fn each_flag_is_its_field() {
    let me = Account::start().await;
    let (from, to, id) = ("2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z", tide(Phone, 0).id());
    let matching = format!("--artist A --album B --title C --sender D --from {from} --to {to}");
    let set = "--set-artist E --set-artists F --set-artists G --set-album H --set-album-artist I";
    run(&me, &format!("correction add {matching} {set} --set-title J")).await.success();
    run(&me, &format!("correction add --id {id} --hide")).await.success();

    let made = me.corrections().await;
    assert_eq!(
        made[0]["match"],
        json!({"artist": "A", "album": "B", "title": "C", "sender": "D", "from": from, "to": to})
    );
    assert_eq!(
        made[0]["set"],
        json!({"artist": "E", "artists": ["F", "G"], "album": "H", "album_artist": "I", "title": "J"})
    );
    assert_eq!(made[1]["match"], json!({"ids": [id]}));
    assert_eq!(made[1]["set"], json!({"hidden": true}));
}

#[tokio::test]
async fn a_command_that_matches_or_sets_nothing_is_refused() {
    let me = Account::start().await;
    for flags in ["--hide", "--artist A", "--artist A --hide --set-title B", "--from soon --hide"] {
        let refused = run(&me, &format!("correction add {flags}")).await;
        assert!(!refused.status.success() && refused.stderr.starts_with("error: "), "{refused:?}");
    }
    assert_eq!(me.corrections().await.len(), 0);
}

#[tokio::test]
async fn a_rebuild_changes_nothing_in_any_account() {
    let me = Account::start().await;
    let other = me.another().await;
    for account in [&me, &other] {
        account.send(&[tide(Phone, 0).on("Ports"), tide(Player, 2), song("Bo", "Salt")]).await;
    }
    let before = [me.seen("").await, other.seen("").await];
    me.app.run(&["rebuild"]).await.success();
    assert_eq!([me.seen("").await, other.seen("").await], before);
    me.app.run(&["rebuild", "--account", "nobody"]).await.assert_error("nobody");
}

#[tokio::test]
async fn a_listens_id_stands_for_all_its_plays() {
    let me = Account::start().await;
    me.send(&[tide(Phone, 0), tide(Player, 3), tide(Phone, 900)]).await;
    run(&me, &format!("correction add --id {} --set-title Salt", tide(Phone, 0).id()))
        .await
        .success();
    assert_eq!(me.history().await, ["Ana/Salt@0", "Ana/Tide@900"]);
}
