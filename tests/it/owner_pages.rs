//! What the owner can see and do on their pages.

use serde_json::json;

use crate::harness::*;

fn titles(page: &Reply) -> Vec<String> {
    page.between("<p class=\"strong cut\" dir=\"auto\">", "</p>")
}

#[tokio::test]
async fn search_ignores_case_and_accents_and_takes_text_as_text() {
    let app = Fixture::start().await;
    let stored = ["Jóga", "JOGA", "Straße", "Røyk", "ПЕСНЯ", "100% _a\\", "Don’t", "音楽"];
    let batch: Vec<_> =
        stored.iter().enumerate().map(|(n, title)| play_at(n, title, n as i64 * -2000)).collect();
    app.phone.send_plays(&batch).await.json(200);
    let owner = Owner::sign_in(&app).await;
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
        ("j_ga", &[]),
        ("joga%00zz", &[]),
    ] {
        let page = owner.page(&format!("history?search={search}")).await;
        assert_eq!(
            (page.status, titles(&page)),
            (200, expected.iter().map(|title| title.to_string()).collect()),
            "{search}"
        );
    }
}

#[tokio::test]
async fn the_history_is_collapsed_and_paged_and_a_play_can_be_deleted() {
    let app = Fixture::start().await;
    // More rows that SQL cannot settle than it passes on at once.
    for hundred in 0..7 {
        let batch = plays(hundred * 100..hundred * 100 + 100)
            .into_iter()
            .map(|play| with(play, "album", "Été"));
        app.phone.send_plays(&batch.collect::<Vec<_>>()).await.json(200);
    }
    app.phone.send_plays(&[play_at(9000, "Track 699", 699 * 60_000 + 2)]).await.json(200);
    let owner = Owner::sign_in(&app).await;

    let first = owner.page("history").await;
    let older = first.between("rel=\"next\" href=\"", "\"")[0].replace("&amp;", "&");
    let expected: Vec<_> = (600..700).rev().map(|n| format!("Track {n}")).collect();
    assert_eq!([titles(&first), titles(&owner.page(&older).await)].concat(), expected);
    assert_eq!(titles(&owner.page("history?search=ete+100").await), ["Track 100"]);

    let deleted = owner
        .submit("history", &[("id", play(699)["id"].as_str().unwrap()), ("search", "a&b")])
        .await;
    assert_eq!(deleted.header("location"), "history?account=me&search=a%26b&cursor=");
    assert_eq!(titles(&owner.page("history").await)[0], "Track 698");
}

#[tokio::test]
async fn a_token_is_created_rotated_and_revoked_in_the_chosen_account() {
    let app = Fixture::start().await;
    app.server.new_account("other").await;
    let owner = Owner::sign_in(&app).await;
    let whose = async |page: &Reply| {
        let token = page.between("aria-label=\"New token\">", "<").remove(0);
        app.server.visitor.with_token(&token).get("/v1/me").await
    };
    let newest_id = |page: &Reply| page.between("name=\"id\" value=\"", "\"").pop().unwrap();

    let created =
        owner.submit("tokens?account=other", &[("action", "create"), ("label", "<b>")]).await;
    assert_eq!(whose(&created).await.json(200)["account"], "other");
    let listed = owner.page("tokens?account=other").await;
    assert!(
        listed.text.contains("Last used")
            && !listed.text.contains("spinslip_")
            && !listed.text.contains("<b>")
    );

    let rotated = owner
        .submit("tokens?account=other", &[("action", "rotate"), ("id", &newest_id(&listed))])
        .await;
    assert_eq!((whose(&created).await.status, whose(&rotated).await.status), (401, 200));
    owner
        .submit("tokens?account=other", &[("action", "revoke"), ("id", &newest_id(&rotated))])
        .await;
    assert_eq!(whose(&rotated).await.status, 401);
}

#[tokio::test]
async fn a_rejected_batch_shows_its_bad_items_and_one_button_rescues_the_rest() {
    let app = Fixture::start().await;
    let mut batch = plays(0..100);
    batch[86] = with(play_at(86, "<img src=x>", 0), "artist", "");
    batch[90]["seen_at"] = json!("yesterday");
    // A tab left unescaped makes the whole body invalid JSON.
    app.phone
        .ingest_bytes(json!({"plays": batch}).to_string().replace("Track 5\"", "Track\t5\""))
        .await
        .error(400);
    let owner = Owner::sign_in(&app).await;

    let id = owner.page("rejected").await.between("&amp;id=", "\"").remove(0);
    let page = owner.page(&format!("rejected?id={id}")).await;
    let marked = page.between("<mark>", " must");
    assert_eq!(marked, ["plays[86].artist", "plays[90].seen_at"]);
    assert!(page.text.contains("Rescue the 98 good items") && !page.text.contains("<img"));

    assert!(
        owner
            .submit("rejected", &[("action", "rescue"), ("id", &id)])
            .await
            .text
            .contains("98 new, 0 dup")
    );
    assert_eq!(app.phone.stored_plays().await.len(), 98);
}

#[tokio::test]
async fn the_library_lists_the_most_played_first() {
    let app = Fixture::start().await;
    for range in [0..100, 100..103] {
        app.phone.ingest(json!({"song_stats": stats(range)})).await.json(200);
    }
    let owner = Owner::sign_in(&app).await;
    assert_eq!(titles(&owner.page("library").await)[..2], ["Track 102", "Track 101"]);
    assert_eq!(titles(&owner.page("library?skip=100").await), ["Track 2", "Track 1", "Track 0"]);
}

#[tokio::test]
async fn settings_are_saved_and_urls_follow_the_public_one() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays"]).await;
    let owner = Owner::sign_in(&app).await;
    assert!(
        owner.page("players").await.text.contains(">https://example.com/plays/1/submit-listens<")
    );
    let snippets = owner.page("card?theme=Paper&limit=3&accent=%23f00&radius=16").await.text;
    assert!(snippets.contains(
        "](https://example.com/plays/u/me/now.svg?theme=paper&#38;limit=3&#38;accent=ff0000)"
    ));

    owner.submit("settings", &[("time_zone", "Asia/Tokyo"), ("public_history", "on")]).await;
    let account = app.server.admin.get("/admin/v1/accounts/me").await.json(200);
    assert_eq!(
        [&account["public"], &account["public_history"], &account["time_zone"]],
        [&json!(false), &json!(true), &json!("Asia/Tokyo")]
    );
}
