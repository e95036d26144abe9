//! ListenBrainz's `delete-listen`. A client that edits by submitting anew and deleting the old
//! version ends with exactly one listen.

use serde_json::{Value, json};

use crate::harness::*;

async fn listens(player: &Api) -> Vec<Value> {
    let reply = player.get("/1/user/me/listens").await.json(200);
    reply["payload"]["listens"].as_array().unwrap().clone()
}

async fn delete(player: &Api, listen: &Value) -> Reply {
    let body =
        json!({"listened_at": listen["listened_at"], "recording_msid": listen["recording_msid"]});
    player.post("/1/delete-listen", body).await
}

async fn let_a_minute_pass(app: &Fixture) {
    let sql = "UPDATE spinslip.plays SET received_at = received_at - interval '1 minute';
        UPDATE spinslip.resubmissions
        SET fresh_until = fresh_until - interval '1 minute', expires_at = expires_at - interval '1 minute'";
    app.database.execute(sql).await;
}

fn version([artist, title, album]: [&str; 3], second: i64) -> Value {
    let names = json!({"artist_name": artist, "track_name": title, "release_name": album});
    with(listen("", second), "track_metadata", names)
}

/// Edits the newest listen as Pano Scrobbler does, and returns the names of those at its time.
async fn edit(player: &Api, names: [&str; 3], second: i64) -> Value {
    let (old, new) = (listens(player).await.remove(0), [version(names, second)]);
    player.submit_listens("single", &new).await.json(200);
    for _after_a_lost_reply in 0..2 {
        assert_eq!(delete(player, &old).await.json(200), json!({"status": "ok"}));
    }
    player.submit_listens("single", &new).await.json(200);
    let after =
        listens(player).await.into_iter().filter(|it| it["listened_at"] == old["listened_at"]);
    after.map(|it| names_of(&it)).collect()
}

/// Each edit twice: of the editor's own listen, and of another sender's.
async fn from_either_sender<T: Copy>(app: &Fixture, edits: &[T]) -> Vec<(Api, T)> {
    let other = app.server.visitor.as_player(&app.server.new_token("me").await.0);
    let senders = [&app.player, &other].into_iter();
    senders.flat_map(|sender| edits.iter().map(|edit| (sender.clone(), *edit))).collect()
}

fn names_of(listen: &Value) -> Value {
    json!(["artist_name", "track_name", "release_name"].map(|name| &listen["track_metadata"][name]))
}

#[tokio::test]
async fn a_deleted_listen_stays_deleted_and_only_a_full_token_deletes() {
    let app = Fixture::start().await;
    let payload = [listen("Keep", 0), listen("Delete", 60)];
    app.player.submit_listens("import", &payload).await.json(200);
    let doomed = listens(&app.player).await.remove(0);
    for scope in ["send", "read"] {
        let token = app
            .server
            .admin
            .post("/admin/v1/accounts/me/tokens", json!({"scope": scope}))
            .await
            .json(201);
        let scoped = app.server.visitor.as_player(token["token"].as_str().unwrap());
        assert!(delete(&scoped, &doomed).await.error(401).contains("both send and read"));
    }
    app.server.new_account("ada").await;
    delete(&app.server.visitor.as_player(&app.server.new_token("ada").await.0), &doomed)
        .await
        .json(200);
    delete(&app.player, &with(doomed.clone(), "listened_at", 5)).await.json(200);
    assert_eq!(
        app.player.post("/1/delete-listen", json!({"listened_at": 5})).await.json(400)["code"],
        400
    );
    assert_eq!(listens(&app.player).await.len(), 2);

    for _again in 0..2 {
        app.player.submit_listens("import", &payload).await.json(200);
        let_a_minute_pass(&app).await;
        delete(&app.player, &doomed).await.json(200);
        assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Keep"]);
    }
}

#[tokio::test]
async fn every_kind_of_edit_leaves_one_listen_which_can_then_be_deleted() {
    let app = Fixture::start().await;
    let original = ["Ana", "Tide (Remastered)", "Salt"];
    let edits = [
        ["Ana", "Low Tide", "Salt"],
        ["Anna", "Tide (Remastered)", "Salt"],
        ["Ana", "Tide", "Salt"],
        ["Ana", "Tide (Remastered)", "Pepper"],
        ["ANA", "Tide (remastered)", "Salt"],
    ];
    for (day, (first_sender, names)) in (0..).zip(from_either_sender(&app, &edits).await) {
        let second = day * 86_400;
        first_sender.submit_listens("single", &[version(original, second)]).await.json(200);
        assert_eq!(edit(&app.player, names, second).await, json!([names]), "day {day}");
        assert_eq!(edit(&app.player, original, second).await, json!([original]), "back, day {day}");
        let_a_minute_pass(&app).await;
        delete(&app.player, &listens(&app.player).await[0]).await.json(200);
        assert_eq!(listens(&app.player).await, [Value::Null; 0], "day {day}");
    }
}

#[tokio::test]
async fn an_edit_that_deletes_first_leaves_one_listen_too() {
    let app = Fixture::start().await;
    let original = ["Ana", "Tide (Remastered)", "Salt"];
    let edits = [
        ["Ana", "Low Tide", "Salt"],
        ["Ana", "Tide", "Salt"],
        ["Ana", "Tide (Remastered)", "Pepper"],
        ["ANA", "Tide (remastered)", "Salt"],
    ];
    for (day, (first_sender, names)) in (0..).zip(from_either_sender(&app, &edits).await) {
        let [old, new] = [original, names].map(|names| [version(names, day * 86_400)]);
        first_sender.submit_listens("single", &old).await.json(200);
        delete(&app.player, &listens(&app.player).await[0]).await.json(200);
        for _again in 0..2 {
            app.player.submit_listens("single", &new).await.json(200);
        }
        assert_eq!(names_of(&listens(&app.player).await[0]), json!(names), "day {day}");
        first_sender.submit_listens("single", &old).await.json(200);
        assert_eq!(listens(&app.player).await.len() as i64, day + 1, "{names:?}");
    }
}

#[tokio::test]
async fn an_edit_that_changes_no_name_keeps_the_listen() {
    let app = Fixture::start().await;
    let other = app.server.visitor.as_player(&app.server.new_token("me").await.0);
    let names = ["Ana", "Tide", "Salt"];
    for (day, (first_sender, moved_by)) in
        (0..).zip([(&app.player, 0), (&other, 0), (&other, 20), (&other, -20)])
    {
        first_sender.submit_listens("single", &[version(names, day * 86_400)]).await.json(200);
        edit(&app.player, names, day * 86_400 + moved_by).await;
        assert_eq!(listens(&app.player).await.len() as i64, day + 1);
    }
}

#[tokio::test]
async fn a_whole_album_can_be_edited_in_one_request() {
    let app = Fixture::start().await;
    let album = |name| Vec::from_iter((0..60).map(|n| version(["Ana", "Tide", name], n * 600)));
    app.player.submit_listens("import", &album("Salt")).await.json(200);
    let old = listens(&app.player).await.remove(0);
    app.player.submit_listens("import", &album("Pepper")).await.json(200);
    delete(&app.player, &old).await.json(200);
    let edited = listens(&app.player).await.remove(0);
    assert_eq!(
        (&edited["listened_at"], names_of(&edited)),
        (&old["listened_at"], json!(["Ana", "Tide", "Pepper"]))
    );
}

#[tokio::test]
async fn another_senders_version_does_not_bring_a_deleted_listen_back() {
    let app = Fixture::start().await;
    let other = app.server.visitor.as_player(&app.server.new_token("me").await.0);
    app.player.submit_listens("single", &[version(["Ana", "Tide", "Salt"], 0)]).await.json(200);
    delete(&app.player, &listens(&app.player).await[0]).await.json(200);
    other.submit_listens("single", &[version(["Ana", "Tide", "Pepper"], 0)]).await.json(200);
    assert_eq!(listens(&app.player).await, [Value::Null; 0]);
}

#[tokio::test]
async fn a_phones_play_with_its_own_id_can_be_edited_too() {
    let app = Fixture::start().await;
    let names = ["The Harbour Lights", "Tide", "Pepper"];
    for (n, offset_ms, album) in
        [(1, 0, "Salt"), (2, 86_400_400, "Salt"), (3, 172_800_400, ""), (4, 259_200_000, "")]
    {
        app.phone
            .send_plays(&[with(play_at(n, "Tide", offset_ms), "album", album)])
            .await
            .json(200);
        assert_eq!(edit(&app.player, names, offset_ms / 1000).await, json!([names]));
    }
}

#[tokio::test]
async fn another_senders_listen_can_be_edited_again_and_again() {
    let app = Fixture::start().await;
    let other = app.server.visitor.as_player(&app.server.new_token("me").await.0);
    // Which version leads the listen depends on the ids, and so on the day.
    for second in (0..6).map(|day| day * 86_400) {
        other.submit_listens("single", &[version(["Ana", "Tide", "Salt"], second)]).await.json(200);
        for artist in ["Anna", "Hanna", "Anna", "Ana", "Hannah"] {
            let names = [artist, "Tide", "Salt"];
            assert_eq!(edit(&app.player, names, second).await, json!([names]), "at {second}");
        }
    }
}
