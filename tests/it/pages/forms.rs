//! A form is done once, however often it is posted, and its result is shown.

use super::*;
use crate::harness::*;

/// Posts it twice at once, then once more, and requires the same page each time.
async fn double_click(form: &Form) -> Page {
    let (first, second) = tokio::join!(form.submit(), form.submit());
    let third = form.submit().await;
    for other in [&second, &third, &third.reload().await] {
        assert_eq!((other.status, &other.url, other.text()), (200, &first.url, first.text()));
    }
    third
}

#[tokio::test]
async fn each_form_is_done_once_and_shows_its_first_result() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2)).await.json(200);
    app.import(sample_export("lastfm_uts.csv"), &[]).await;
    let home = open(&app, "home").await;

    let rotated = double_click(&home.open("tokens").await.form("Yes, rotate")).await;
    app.server.visitor.with_token(&rotated.secret()).get("/v1/me").await.json(200);
    assert_eq!(app.database.count("spinslip.tokens").await, 2);

    let undone = double_click(&home.open("transfer").await.form("Yes, undo")).await;
    assert!(
        undone.notices()[0].starts_with("Removed ") && undone.notices()[0] != "Removed 0 plays."
    );

    let editor = home.open("history").await.click("Edit").await;
    let hidden = double_click(&editor.click("Hide").await.form("Hide 1")).await;
    assert_eq!(app.database.count("spinslip.corrections").await, 1);
    double_click(&hidden.form("Undo")).await;
    assert_eq!(
        double_click(&editor.click("Delete").await.form("Yes, delete")).await.notices(),
        ["Deleted 1 listen."]
    );

    let add = home.open("add").await.form("Add").set("artist", "Ana").set("titles", "Tide");
    double_click(&add).await;
    assert_eq!(app.phone.stored_plays().await.len(), 2);
}

#[tokio::test]
async fn two_forms_that_are_alike_are_both_done() {
    let app = Fixture::start().await;
    let page = open(&app, "tokens").await;
    let first = page.form("Create").set("label", "kitchen").submit().await;
    let second = first.form("Create").set("label", "kitchen").submit().await;
    assert_ne!(first.secret(), second.secret());
}

#[tokio::test]
async fn a_result_is_shown_by_any_instance_but_only_to_its_session_and_for_a_while() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let form = open(&app, "tokens").await.form("Create").set("label", "kitchen");
    let made = form.submit().await;
    let mut elsewhere = form.clone();
    elsewhere.browser.base_url = other.visitor.base_url.clone();
    assert_eq!(elsewhere.submit().await.secret(), made.secret());

    assert_eq!(Owner::sign_in(&app).await.browser.open(made.url.as_str()).await.notices().len(), 0);
    let kept =
        app.database.column("SELECT encode(outcome, 'escape') FROM spinslip.submissions").await;
    assert!(kept.len() == 1 && !kept[0].contains(&made.secret()));
    app.database
        .execute("UPDATE spinslip.submissions SET expires_at = expires_at - interval '15 minutes'")
        .await;
    assert_eq!(made.reload().await.notices().len(), 0);
}

#[tokio::test]
async fn slow_work_goes_on_behind_a_page_that_waits_for_it() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..1)).await.json(200);
    let form = open(&app, "history").await.click("Edit").await.click("Hide").await.form("Hide 1");
    let lock = app.database.hold("SELECT pg_advisory_xact_lock(spinslip.counting_lock(1))").await;
    let waiting = form.submit().await;
    assert_eq!(waiting.texts("h1"), ["Still working…"]);
    drop(lock);
    until("it is done", async || {
        waiting.reload().await.notices().contains(&"Hid 1 listen.".into())
    })
    .await;
}

#[tokio::test]
async fn a_stale_settings_tab_saves_only_what_was_changed_in_it() {
    let app = Fixture::start().await;
    let one = open(&app, "settings").await;
    let other = one.reload().await;
    one.form("Save").untick("public").tick("public_charts", "on").submit().await;
    other.form("Save").set("time_zone", "Asia/Tokyo").submit().await;
    one.form("Save").untick("group_editions").submit().await;

    let account = app.server.admin.get("/admin/v1/accounts/me").await.json(200);
    let settings = ["public", "public_charts", "group_editions", "time_zone"]
        .map(|it| account[it].to_string());
    assert_eq!(settings, ["false", "true", "false", "\"Asia/Tokyo\""]);
}

#[tokio::test]
async fn a_form_leads_back_only_to_a_page_of_this_server() {
    let app = Fixture::start().await;
    let form = open(&app, "settings").await.form("Save");
    for back in ["//example.com", "https://example.com", "../now"] {
        assert!(
            form.clone()
                .tick("back", back)
                .post()
                .await
                .header("location")
                .starts_with("settings?")
        );
    }
}

#[tokio::test]
async fn a_form_whose_server_died_under_it_is_done_when_it_is_posted_again() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let mut form = open(&app, "add")
        .await
        .form("Add")
        .set("artist", "Ana")
        .set("titles", "Tide")
        .set("time", "2024-01-01T12:00");
    let lock = app.database.hold("LOCK spinslip.plays").await;
    let post =
        form.browser.request(reqwest::Method::POST, "/admin/add?account=me").form(&form.fields);
    let cut = tokio::spawn(post.send());
    app.database.until_sessions_wait_for_locks(1).await;
    app.server.process.signal(nix::sys::signal::Signal::SIGKILL);
    assert!(cut.await.unwrap().is_err());
    drop(lock);

    form.browser.base_url = other.visitor.base_url.clone();
    assert_eq!(titles(&form.submit().await), ["Tide"]);
}
