//! The Connections page, as the owner and as a member.

use super::*;
use crate::pages::{join, open};

#[tokio::test]
async fn a_listener_connects_sees_what_was_set_aside_signs_in_again_and_removes_it() {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    let form = open(&app, "connections")
        .await
        .click("To ListenBrainz")
        .await
        .form("Connect")
        .set("url", &service.url);
    let refused = form.clone().set("token", "a-mistyped-token").submit().await;
    assert!(
        refused.status == 400 && refused.notices()[0].ends_with("it does not know that token.")
    );
    assert!(refused.html.contains(&service.url) && !refused.html.contains("a-mistyped-token"));
    let form = refused.form("Connect").set("token", "the-first-token-of-ada");
    let (page, _) = tokio::join!(form.submit(), form.submit());
    assert!(page.notices()[0].contains("is connected"));
    assert_eq!(app.database.count("spinslip.connections").await, 1);

    let shows = async |words: &str| {
        eventually(words, async || Some(page.reload().await).filter(|it| it.text().contains(words)))
            .await
    };
    app.phone
        .send_plays(&[with(play_at(1, "<b>Low</b>", 0), "artist", "Refused"), play(2)])
        .await
        .json(200);
    let set_aside = shows("1 set aside").await.click("1 set aside").await;
    assert!(
        set_aside.text().contains("<b>Low</b> by Refused")
            && set_aside.text().contains("That artist is not allowed")
    );
    until("the other play is relayed", async || service.titles() == ["Track 2"]).await;
    service.with(|it| it.token = "the-second-token".to_owned());
    set_aside.press("Try them again").await;
    let sign_in = shows("needs a sign-in").await.click("Sign in again").await;
    service.with(|it| it.refused_artist = "");
    sign_in.form("Connect").set("token", "the-second-token").submit().await;
    assert!(shows("Nothing waits").await.text().contains("Track 2 by The Harbour Lights"));
    assert_eq!(service.titles(), ["Track 2", "<b>Low</b>"]);

    let log = page.reload().await.click("Sync log of phone").await;
    assert!(log.text().contains("2 new"));
    let saved = log.form("Save").set("silent_after_seconds", "259200").submit().await;
    assert_eq!(saved.texts("option[selected]"), ["After 3 days of silence"]);
    page.reload().await.press("Yes, remove").await;
    assert_eq!(app.database.count("spinslip.connections").await, 0);
}

#[tokio::test]
async fn lastfm_is_connected_by_approval_in_the_browser() {
    let (app, service) = (Fixture::start().await, StandIn::<Lastfm>::start().await);
    let form = open(&app, "connections").await.click("To Last.fm").await.form("Continue");
    let form =
        form.set("api_key", Lastfm::KEY).set("api_secret", Lastfm::SECRET).set("url", &service.url);
    let step = form.submit().await;
    assert!(!step.html.contains(Lastfm::SECRET));
    let too_early = step.press("Finish").await;
    assert!(too_early.notices()[0].starts_with("Access has not been allowed yet"));
    let approval = too_early.attributes(".steps a", "href").remove(0);
    Api::new(approval, Api::client_builder()).get("").await.json(200);

    let other_session = open(&app, "connections").await;
    let key = other_session.attributes("[name=form_key]", "value").remove(0);
    let stolen =
        Form { browser: other_session.browser, ..too_early.form("Finish").set("form_key", &key) };
    assert_eq!(stolen.submit().await.status, 400);
    let page = too_early.press("Finish").await;
    assert!(page.text().contains("As ada"), "{}", page.text());

    // Signing in again needs only the approval.
    service.with(|it| it.session_key = "the-second-session-key".to_owned());
    page.click("Sign in again").await.press("Continue").await.press("Finish").await;
    app.phone.send_plays(&lastfm::recent(0..1)).await.json(200);
    until("it is relayed", async || service.titles() == ["Track 0"]).await;
}

#[tokio::test]
async fn a_stored_developer_token_never_reaches_the_page_for_apple() {
    let (app, apple) = (Fixture::start().await, StandIn::<AppleMusic>::start().await);
    let signed = Connection::make(&app.server, apple.request()).await;
    let token = apple.calls()[0].header("authorization").replace("Bearer ", "");
    signed.change(json!({"developer_token": token})).await.json(200);
    let page = open(&app, "connections").await.click("Sign in again").await.press("Continue").await;
    assert!(
        !page.html.contains(&token)
            && page.notices().iter().any(|it| it.contains("private key is missing"))
    );
}

#[tokio::test]
async fn a_member_names_only_an_address_that_the_owner_allows() {
    let (allowed, other) =
        (StandIn::<Listenbrainz>::start().await, StandIn::<Listenbrainz>::start().await);
    let ntfy = StandIn::<Ntfy>::start().await;
    let app =
        Fixture::with_flags(&["--member-urls", &format!("{},{}/family", allowed.url, ntfy.url)])
            .await;
    let owner = open(&app, "connections?account=me").await;
    let page = join(&owner, "bo").await.open("connections").await;
    let token = "the-first-token-of-ada";
    for service in
        ["To ListenBrainz", "From ListenBrainz", "To Last.fm", "To teal.fm", "From Apple Music"]
    {
        let refused = page.click(service).await.form("Con").set("url", &other.url).submit().await;
        assert!(
            refused.status == 400 && refused.notices()[0].contains("--member-urls"),
            "{service}"
        );
    }
    let alerts =
        async |url: String| page.form("Save and send").set("alert_url", &url).submit().await;
    assert_eq!(
        [
            alerts(other.url.clone()).await.status,
            alerts(format!("{}/private", ntfy.url)).await.status
        ],
        [400; 2]
    );
    assert_eq!(
        alerts(format!("{}/family/bo", ntfy.url)).await.notices(),
        ["Saved. A test message has been sent there."]
    );
    ntfy.suffer(Mishap::Redirect(other.url.clone()));
    assert!(
        alerts(format!("{}/family/bo2", ntfy.url)).await.notices()[1]
            .contains("redirects are not followed")
    );

    let form = page.click("To ListenBrainz").await.form("Connect").set("token", token);
    let again = form.set("url", &allowed.url).submit().await.click("Sign in again").await;
    assert_eq!(
        again.form("Connect").set("url", &other.url).set("token", token).submit().await.status,
        400
    );
    assert!(other.calls().is_empty());

    // An address that the owner has set stays the member's to sign in at.
    app.server.admin.post("/admin/v1/accounts/bo/connections", other.request("in")).await.json(201);
    let link = page
        .reload()
        .await
        .attributes("[aria-label='Your connections'] a.button", "href")
        .remove(1);
    assert!(page.open(&link).await.press("Connect").await.notices()[0].contains("signed in again"));
}
