//! The history is paged, searched and filtered, and its listens are deleted there.

use super::*;
use crate::harness::{play_at, plays};
use crate::listening::support::*;

#[tokio::test]
async fn search_ignores_case_and_accents_and_takes_text_as_text() {
    let app = Fixture::start().await;
    let stored =
        ["Jóga", "JOGA", "Straße", "Røyk", "ПЕСНЯ", "100% _a\\", "Don’t", "音楽", "!!! (?)"];
    let batch: Vec<_> =
        stored.iter().enumerate().map(|(n, title)| play_at(n, title, n as i64 * -2000)).collect();
    app.phone.send_plays(&batch).await.json(200);
    let history = open(&app, "history").await;
    for (search, expected) in [
        ("joga", &["Jóga", "JOGA"][..]),
        ("JÓGA harbour", &["Jóga", "JOGA"]),
        ("strasse", &["Straße"]),
        ("royk", &["Røyk"]),
        ("песня", &["ПЕСНЯ"]),
        ("%25", &["100% _a\\"]),
        ("_a%5C", &["100% _a\\"]),
        ("don't", &["Don’t"]),
        ("楽", &["音楽"]),
        ("!!!", &["!!! (?)"]),
        ("j_ga", &[]),
        ("joga%00zz", &[]),
    ] {
        let page = history.open(&format!("history?search={search}")).await;
        assert_eq!(
            (page.status, titles(&page)),
            (200, expected.iter().map(|title| title.to_string()).collect()),
            "{search}"
        );
    }
}

#[tokio::test]
async fn it_is_paged_both_ways_from_any_day() {
    let me = Account::start().await;
    me.send(&hourly((0..160).map(|n| song("Ana", &n.to_string())))).await;
    let numbers = |range: std::ops::Range<i32>| Vec::from_iter(range.rev().map(|n| n.to_string()));
    let newest = open(&me.app, "history").await;
    assert_eq!(
        (titles(&newest), newest.texts("h1").concat()),
        (numbers(110..160), "History 160 listens".into())
    );
    assert_eq!(titles(&newest.click("Older").await), numbers(60..110));

    for start in [
        newest.reload().await,
        newest.open("history?sender=phone").await,
        newest.click("Ana").await.click("160 listens").await,
    ] {
        let third_day = start.form("Show").set("date", "2024-01-03").submit().await;
        assert_eq!(titles(&third_day), numbers(22..72));
        assert_eq!(titles(&third_day.click("Older").await), numbers(0..22));
        let newer = third_day.click("Newer").await;
        assert_eq!(titles(&newer), numbers(72..122));
        assert_eq!(titles(&newer.click("Newer").await), numbers(110..160));
    }
}

#[tokio::test]
async fn a_search_that_matches_thousands_of_names_is_paged_too() {
    let app = Fixture::start().await;
    for first in (0..1600).step_by(100) {
        app.phone.send_plays(&plays(first..first + 100)).await.json(200);
    }
    let older = open(&app, "history?search=track").await.click("Older").await;
    assert_eq!(titles(&older), Vec::from_iter((1500..1550).rev().map(|n| format!("Track {n}"))));
}

#[tokio::test]
async fn a_sender_has_every_listen_that_it_reported() {
    let me = Account::start().await;
    let rounded = heard("Ana", "Before midnight", 86_410).by(Player);
    me.send(&[heard("Ana", "Before midnight", 86_390), heard("Bo", "Own", 900), rounded]).await;
    me.send(&[
        heard("Bo", "Shared row", 5000).by(Speaker),
        heard("Bo", "Shared row", 5000).by(Player),
    ])
    .await;
    let import = me.send(&[heard("Cy", "Imported", -900_000).by(LastfmFile)]).await;
    let history = open(&me.app, "history").await;
    for (sender, search, expected) in [
        ("player", "", &["Before midnight", "Shared row"][..]),
        ("phone", "", &["Before midnight", "Own"]),
        ("phone", "bo", &["Own"]),
        ("lastfm_export", "", &["Imported"]),
    ] {
        let form = history.form("Show").set("sender", sender).set("search", search);
        assert_eq!(titles(&form.submit().await), expected, "{sender}");
    }
    me.undo_import(&import).await;
    assert_eq!(
        history.reload().await.texts("option"),
        ["Any sender", "phone", "player", "speaker"]
    );
}

#[tokio::test]
async fn ticked_listens_are_deleted_once_that_is_confirmed() {
    let me = Account::start().await;
    let plays = hourly(["One", "Two", "Three"].map(|title| song("Ana", title)));
    me.send(&plays).await;
    let history = open(&me.app, "history?search=ana").await;
    let tick =
        |form: crate::harness::Form, n: usize| form.tick("listen", &plays[n].id().to_string());
    let question = tick(tick(history.form("Delete"), 0), 2).submit().await;
    assert_eq!((titles(&question).len(), me.history().await.len()), (2, 3));

    let deleted = question.press("Yes, delete").await;
    assert_eq!(
        (deleted.notices(), titles(&deleted)),
        (vec!["Deleted 2 listens.".into()], vec!["Two".into()])
    );
    assert_eq!(deleted.attributes("[name=search]", "value"), ["ana"]);
    assert_eq!(history.press("Delete").await.status, 400);
}

#[tokio::test]
async fn deleting_or_hiding_what_is_playing_takes_it_off_the_card() {
    let server = Account::start().await;
    for (action, button) in [("Delete", "Yes, delete"), ("Hide", "Hide 1 listen")] {
        let me = server.another().await;
        let (earlier, now) = (tide(Player, 0), Play { at: chrono::Utc::now(), ..tide(Player, 0) });
        me.send(&[earlier.clone(), now.clone()]).await;
        me.api(Player).submit_listens("playing_now", &[now.listenbrainz()]).await.json(200);
        let history = open(&me.app, &format!("history?account={}", me.name)).await;
        for (play, is_still_playing) in [(earlier, true), (now, false)] {
            history
                .form(action)
                .tick("listen", &play.id().to_string())
                .submit()
                .await
                .press(button)
                .await;
            assert_eq!(me.card().await["now_playing"].is_object(), is_still_playing, "{action}");
        }
    }
}
