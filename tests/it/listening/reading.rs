//! The top lists, the listens and the summary.

use serde_json::{Value, json};

use super::support::*;

const DAY: i64 = 86_400;

async fn with_history() -> Account {
    let me = Account::start().await;
    me.send(&[
        heard("Ana", "Tide", -DAY).on("Ports"),
        heard("Ana feat. Bo", "Tide (Remastered)", 0).on("Ports (Deluxe)"),
        heard("Ana", "Salt", 600).on("Ports"),
        heard("Bo", "100% Kelp", 1200).on("Rocks"),
        heard("Cy", "Reef", DAY),
    ])
    .await;
    me
}

async fn id_of(me: &Account, kind: &str, name: &str) -> String {
    let top = rows(&me.read(&format!("top/{kind}")).await["top"]);
    text(&top.iter().find(|row| row["name"] == name).unwrap()["id"])
}

/// The titles that a query finds, newest first.
async fn found(me: &Account, query: &str) -> Vec<String> {
    let page = me.read(&format!("listens?{query}")).await;
    let titles: Vec<_> = rows(&page["listens"]).iter().map(|row| text(&row["title"])).collect();
    assert_eq!((&page["total"], &page["next"]), (&json!(titles.len()), &Value::Null), "{query}");
    titles
}

#[tokio::test]
async fn ties_go_by_folded_name_and_then_artist_and_an_offset_goes_on_from_there() {
    let me = Account::start().await;
    let played =
        [("Cy", "b"), ("Ana", "Éa"), ("bo", "B"), ("Ana", "a"), ("Ana", "Z"), ("Ana", "c")];
    me.send(&hourly(played.iter().chain(&played[5..]).map(|(artist, title)| song(artist, title))))
        .await;
    let expected =
        ["c by Ana: 2", "a by Ana: 1", "B by bo: 1", "b by Cy: 1", "Z by Ana: 1", "Éa by Ana: 1"];
    for period in ["all", "2024", "2024-01-01"] {
        for offset in 0..8 {
            let page = me.top(&format!("tracks?period={period}&limit=2&offset={offset}")).await;
            assert_eq!(page, expected[offset.min(6)..(offset + 2).min(6)], "{period} {offset}");
        }
    }
}

#[tokio::test]
async fn a_rows_id_outlasts_periods_new_spellings_and_a_rebuild() {
    let me = with_history().await;
    let ids = async |period: &str| {
        let seen = me.seen(period).await;
        KINDS.map(|kind| text(&seen[kind][0]["id"]))
    };
    let before = ids("").await;
    assert_eq!(ids("period=2023").await, before);
    me.send(&[2, 3, 4].map(|days| heard("ANA", "TIDE", days * DAY).on("PORTS"))).await;
    assert_eq!(me.top("tracks?limit=1").await, ["TIDE by ANA: 5"]);
    assert_eq!(ids("").await, before);
    me.rebuild().await;
    assert_eq!(ids("").await, before);
}

#[tokio::test]
async fn listens_are_filtered_by_the_ids_of_the_top_lists() {
    let me = with_history().await;
    let (bo, cy) = (id_of(&me, "artists", "Bo").await, id_of(&me, "artists", "Cy").await);
    let (ports, tide) = (id_of(&me, "albums", "Ports").await, id_of(&me, "tracks", "Tide").await);
    for (query, expected) in [
        (format!("artist={bo}"), &["100% Kelp", "Tide (Remastered)"][..]),
        (format!("album={ports}"), &["Salt", "Tide (Remastered)", "Tide"]),
        (format!("track={tide}"), &["Tide (Remastered)", "Tide"]),
        (format!("track={tide}&period=2023"), &["Tide"]),
        (format!("artist={bo}&album={ports}"), &["Tide (Remastered)"]),
        (format!("album={ports}&q=salt"), &["Salt"]),
        (format!("artist={cy}&track={tide}"), &[]),
    ] {
        assert_eq!(found(&me, &query).await, expected, "{query}");
    }
    assert_eq!(found(&me.another().await, &format!("artist={bo}")).await, NOTHING);
}

#[tokio::test]
async fn an_album_that_release_ids_joined_is_filtered_as_one() {
    let me = Account::start().await;
    let plays = [song("Ana", "Tide").on("Ports"), song("Bo", "Salt").on("Rocks")];
    me.send(&hourly(plays.map(|play| play.release(1)))).await;
    let ports = id_of(&me, "albums", "Ports").await;
    assert_eq!(found(&me, &format!("album={ports}")).await, ["Salt", "Tide"]);
}

#[tokio::test]
async fn a_search_reads_the_corrected_title_artist_and_album() {
    let me = with_history().await;
    me.correct(json!({"title": "Reef"}), json!({"title": "Coral"})).await;
    me.hide(json!({"title": "Salt"})).await;
    for (words, expected) in [
        ("TIDE", &["Tide (Remastered)", "Tide"][..]),
        ("cy", &["Coral"]),
        ("rock", &["100% Kelp"]),
        ("%25", &["100% Kelp"]),
        ("coral", &["Coral"]),
        ("reef", &[]),
        ("salt", &[]),
        ("_", &[]),
        ("x%00y", &[]),
    ] {
        assert_eq!(found(&me, &format!("q={words}")).await, expected, "{words}");
    }
}

#[tokio::test]
async fn pages_hold_each_listen_once_also_where_times_are_equal() {
    let me = Account::start().await;
    for (sender, delay) in [(Phone, 0), (Player, 2)] {
        let play = |n: i64| heard("Ana", &format!("Track {n}"), n / 5 * DAY + delay).by(sender);
        me.send(&Vec::from_iter((0..23).map(play))).await;
    }
    let whole = me.read("listens?limit=23").await;
    assert_eq!((&whole["total"], &whole["next"]), (&json!(23), &Value::Null));
    assert!(rows(&whole["listens"]).iter().map(seen_at).rev().is_sorted());
    for size in [1, 4] {
        assert_eq!(me.api(Phone).all("listens", size).await, rows(&whole["listens"]));
    }
    let next = text(&me.read("listens?limit=4").await["next"]);
    assert_eq!(me.read(&format!("listens?limit=4&cursor={next}")).await["total"], 23);
}

#[tokio::test]
async fn a_summary_counts_what_was_heard_and_what_was_heard_first() {
    let me = with_history().await;
    let counts = async |period: &str| {
        let summary = me.read(&format!("summary?period={period}")).await;
        ["listens", "artists", "albums", "tracks", "new_artists", "new_albums", "new_tracks"]
            .map(|count| summary[count].as_u64().unwrap())
    };
    assert_eq!(counts("all").await, [5, 3, 2, 4, 3, 2, 4]);
    assert_eq!(counts("2023").await, [1, 1, 1, 1, 1, 1, 1]);
    assert_eq!(counts("2024-01-01").await, [3, 2, 2, 3, 1, 1, 2]);
    assert_eq!(counts("2022").await, [0; 7]);

    let hidden = me.hide(json!({"to": time(0)})).await;
    assert_eq!(counts("2024-01-01").await, [3, 2, 2, 3, 2, 2, 3]);
    me.undo(&hidden).await;
    me.send(&[heard("Bo", "100% Kelp", -9 * DAY).on("Rocks").by(CsvFile)]).await;
    assert_eq!(counts("2024-01-01").await, [3, 2, 2, 3, 0, 0, 1]);
}

#[tokio::test]
async fn a_read_includes_what_was_just_acknowledged_while_others_write_too() {
    let me = Account::start().await;
    let send_and_read = async |sender: Sender| {
        for n in 1..=15 {
            me.send(&[heard(sender.label(), sender.label(), n * 600).by(sender)]).await;
            let top = me.top("artists").await;
            assert!(top.contains(&format!("{}: {n}", sender.label())), "{sender:?} {n}: {top:?}");
        }
    };
    tokio::join!(send_and_read(Phone), send_and_read(Tablet), send_and_read(Player));
}

#[tokio::test]
async fn reads_take_a_token_that_may_read_and_ignore_unknown_parameters() {
    let me = with_history().await;
    let visitor = &me.app.server.visitor;
    let scoped = async |scope: &str| {
        let made = me.admin().post(&me.path("/tokens"), json!({"scope": scope})).await.json(201);
        visitor.with_token(&text(&made["token"]))
    };
    let (reader, sender) = (scoped("read").await, scoped("send").await);
    for path in ["listens", "summary", "top/albums"] {
        let url = format!("/v1/{path}?colour=blue");
        assert_eq!(reader.get(&url).await.json(200), me.read(path).await);
        sender.get(&url).await.error(401);
        visitor.get(&url).await.error(401);
    }
}

#[tokio::test]
async fn a_bad_parameter_gets_a_400_that_names_it() {
    let me = with_history().await;
    for (query, named) in [
        ("top/artists?offset=-1", "offset"),
        ("top/artists?offset=99999999999999999999", "offset"),
        ("top/artists?limit=0", "limit"),
        ("listens?limit=1001", "limit"),
        ("listens?cursor=nonsense", "cursor"),
        ("listens?artist=Ana", "artist"),
        ("listens?album=%00", "album"),
    ] {
        let reply = me.api(Phone).get(&format!("/v1/{query}")).await;
        assert_eq!(reply.status, 400, "{query}: {}", reply.text);
        assert!(reply.error(400).contains(named), "{query}: {}", reply.text);
    }
}
