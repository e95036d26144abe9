//! A correction can be tried, listed, exported and undone exactly.

use serde_json::{Value, json};

use super::support::*;

async fn with_history() -> Account {
    let me = Account::start().await;
    me.send(&[
        heard("Anna", "Tide", 0).on("Ports").release(1),
        heard("Bo", "Salt", 900).on("Portos").release(1),
        heard("Cy feat. Anna", "Kelp", 86_400),
        tide(Player, 3),
        heard("Bo", "Salt", 905).by(Player),
    ])
    .await;
    me
}

fn each_kind() -> [(Value, Value); 5] {
    [
        (json!({"artist": "Anna"}), json!({"artist": "Ana"})),
        (json!({"title": "Salt"}), json!({"album": "Rocks", "album_artist": "Various"})),
        (json!({"ids": [tide(Player, 3).id()]}), json!({"title": "Wave", "artists": ["A", "B"]})),
        (json!({"sender": "phone", "to": "2024-01-01T01:00:00Z"}), json!({"hidden": true})),
        (json!({"from": "2024-01-02T00:00:00Z"}), json!({"hidden": true})),
    ]
}

#[tokio::test]
async fn a_dry_run_counts_and_changes_nothing_and_an_undo_leaves_no_trace() {
    let me = with_history().await;
    let before = (me.seen("").await, me.card().await);
    for (matching, set) in each_kind() {
        let tried = me.try_correct("?dry_run=true", matching.clone(), set.clone()).await.json(200);
        assert_eq!((me.seen("").await, me.card().await), before);
        assert_eq!(me.corrections().await.len(), 0);

        let made = me.correct(matching, set).await;
        assert_eq!(tried, json!({"id": null, "listens": made["listens"]}));
        assert_ne!(me.seen("").await, before.0);
        me.undo(&made).await;
        assert_eq!((me.seen("").await, me.card().await), before);
    }
}

#[tokio::test]
async fn corrections_are_listed_oldest_first_as_they_were_made() {
    let me = Account::start().await;
    let mut expected = Vec::new();
    for (matching, set) in each_kind() {
        let made = me.correct(matching.clone(), set.clone()).await;
        expected.push([made["id"].clone(), matching, set]);
    }
    me.undo(&json!({"id": expected.remove(1)[0]})).await;
    let listed = me.corrections().await.into_iter();
    let listed = listed.map(|row| ["id", "match", "set"].map(|field| row[field].clone()));
    assert_eq!(Vec::from_iter(listed), expected);
}

#[tokio::test]
async fn each_applies_to_the_result_of_those_before_it() {
    let me = Account::start().await;
    me.send(&hourly([song("Ana", "Tide"), song("Bo", "Salt")])).await;
    let rename = async |from, to| me.correct(json!({"artist": from}), json!({"artist": to})).await;
    let first = rename("Ana", "Bo").await;
    assert_eq!(rename("Bo", "Cy").await["listens"], 2);
    assert_eq!(me.top("artists").await, ["Cy: 2"]);

    me.undo(&first).await;
    assert_eq!(me.history().await, ["Ana/Tide@0", "Cy/Salt@3600"]);
    rename("Ana", "Bo").await;
    assert_eq!(me.history().await, ["Bo/Tide@0", "Cy/Salt@3600"]);
    rename("Cy", "Ana").await;
    assert_eq!(me.history().await, ["Bo/Tide@0", "Ana/Salt@3600"]);
}

#[tokio::test]
async fn listens_that_are_already_hidden_are_not_counted_as_affected() {
    let me = with_history().await;
    me.hide(json!({"title": "Kelp"})).await;
    assert_eq!(me.correct(json!({"artist": "Anna"}), json!({"title": "X"})).await["listens"], 1);
}

#[tokio::test]
async fn an_export_holds_the_corrections_and_restoring_it_twice_adds_nothing() {
    let me = with_history().await;
    me.correct(json!({"artist": "Cy"}), json!({"artist": "Anna"})).await;
    for (matching, set) in each_kind().into_iter().take(4) {
        me.correct(matching, set).await;
    }
    let export = me.run(&["export"]).await.stdout;
    assert!(export.contains(r#""artist":"Cy feat. Anna""#), "{export}");
    let rules = async |account: &Account| -> Vec<_> {
        let listed = account.corrections().await;
        listed.iter().map(|row| (row["match"].clone(), row["set"].clone())).collect()
    };
    let (history, made) = (me.listens().await, rules(&me).await);

    for restored in [&Account::start().await, &me.another().await, &me] {
        for _twice in 0..2 {
            restored.import(&export).await;
            assert_eq!(rules(restored).await, made);
            assert_eq!(restored.listens().await, history);
            for kind in KINDS {
                assert_eq!(restored.top(kind).await, me.top(kind).await);
            }
        }
    }
}

#[tokio::test]
async fn undoing_a_restore_takes_its_corrections_and_leaves_the_owners() {
    let me = with_history().await;
    me.hide(json!({"artist": "Bo"})).await;
    let elsewhere = me.another().await;
    elsewhere.send(&[heard("Bo", "Reef", -900)]).await;
    elsewhere.correct(json!({"title": "Reef"}), json!({"title": "Reefs"})).await;
    let before = (elsewhere.seen("").await, elsewhere.corrections().await);

    let report = elsewhere.import(me.run(&["export"]).await.stdout).await;
    assert_eq!(elsewhere.history().await, me.history().await);
    elsewhere.undo_import(&report).await;
    assert_eq!((elsewhere.seen("").await, elsewhere.corrections().await), before);
    assert_eq!(me.corrections().await.len(), 1);
}

#[tokio::test]
async fn an_export_of_nothing_but_corrections_is_restored_and_undone() {
    let me = Account::start().await;
    me.hide(json!({"artist": "Bo"})).await;
    let elsewhere = me.another().await;
    let report = elsewhere.import(me.run(&["export"]).await.stdout).await;
    assert_eq!(elsewhere.corrections().await.len(), 1);
    elsewhere.undo_import(&report).await;
    assert_eq!(elsewhere.corrections().await.len(), 0);
}

#[tokio::test]
async fn a_bad_correction_gets_a_400_that_names_the_fault() {
    let me = with_history().await;
    let (ana, hidden) = (|| json!({"artist": "Ana"}), || json!({"hidden": true}));
    for (matching, set, named) in [
        (json!({}), hidden(), "match"),
        (json!(null), hidden(), "match"),
        (json!({"artist": null}), hidden(), "match"),
        (json!({"artist": " "}), hidden(), "artist"),
        (json!({"artist": 7}), hidden(), "artist"),
        (json!({"artst": "Ana", "title": "Tide"}), hidden(), "artst"),
        (json!({"ids": []}), hidden(), "ids"),
        (json!({"ids": ["seven"]}), hidden(), "ids"),
        (json!({"from": "yesterday"}), hidden(), "from"),
        (json!({"from": time(9), "to": time(0)}), hidden(), "from"),
        (ana(), json!({}), "set"),
        (ana(), json!({"hidden": false}), "set"),
        (ana(), json!({"hidden": true, "title": "Tide"}), "set"),
        (ana(), json!({"title": ""}), "title"),
        (ana(), json!({"title": "a".repeat(4097)}), "title"),
        (ana(), json!({"artists": []}), "artists"),
        (ana(), json!({"artists": ["Ana", " "]}), "artists"),
    ] {
        for query in ["", "?dry_run=true"] {
            let reply = me.try_correct(query, matching.clone(), set.clone()).await;
            assert_eq!(reply.status, 400, "{matching} {set}: {}", reply.text);
            assert!(reply.error(400).contains(named), "{matching} {set}: {}", reply.text);
        }
    }
    assert!(me.try_correct("?dry_run=maybe", ana(), hidden()).await.error(400).contains("dry_run"));
    assert_eq!(me.corrections().await.len(), 0);
}

#[tokio::test]
async fn a_nul_in_a_correction_is_a_space_as_it_is_in_a_play() {
    let me = Account::start().await;
    me.send(&[song("Ana\0Bo", "Tide")]).await;
    me.correct(json!({"artist": "Ana\0Bo"}), json!({"title": " Low\0Tide\0"})).await;
    assert_eq!(me.history().await, ["Ana Bo/Low Tide@0"]);
}

#[tokio::test]
async fn only_the_admin_reaches_corrections_and_only_under_their_own_account() {
    let me = Account::start().await;
    let made = me.hide(json!({"artist": "Ana"})).await;
    let one = format!("/corrections/{}", text(&made["id"]));
    let player = me.app.server.visitor.with_bearer(&me.tokens[&Phone]);
    player.get(&me.path("/corrections")).await.error(401);
    player.post(&me.path("/corrections"), json!({})).await.error(401);
    player.delete(&me.path(&one)).await.error(401);

    me.admin().get("/admin/v1/accounts/nobody/corrections").await.error(404);
    me.admin().delete(&me.another().await.path(&one)).await.error(404);
    me.undo(&made).await;
    me.admin().delete(&me.path(&one)).await.error(404);
}
