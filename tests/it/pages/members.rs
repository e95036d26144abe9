//! A member sees and changes only their own account.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;
use crate::harness::{Form, png_in, sample_export};
use crate::listening::support::*;
use crate::other_services::Connection;
use crate::other_services::stand_ins::{AppleMusic, Lastfm, Listenbrainz, StandIn};

/// Every path under `/admin/` that the pages' routers name.
fn routed_pages() -> BTreeSet<String> {
    let sources =
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/src/server/pages/**/mod.rs")).unwrap();
    let source: String =
        sources.map(|path| std::fs::read_to_string(path.unwrap()).unwrap()).collect();
    let named =
        source.split("\"/admin/").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned());
    let shared =
        ["charts", "ranking", "history", "review", "artist", "album", "track"].map(str::to_owned);
    named.chain(shared).filter(|page| !["", "sign-in", "sign-out"].contains(&&**page)).collect()
}

/// An account in which every page has something to show, and every name holds `Hush`.
pub async fn account_with_secrets() -> (Account, Page) {
    let me = Account::start().await;
    me.send(&hourly(
        ["Hush Harbor", "Hush Harbor", "Hush Harbour"].map(|it| song(it, "Hush").on("Hush")),
    ))
    .await;
    me.import(sample_export("lastfm_uts.csv")).await;
    me.hide(json!({"artist": "Hush Rain"})).await;
    let (good, bad) =
        (heard("Hush", "Hush", -900).native(), json!({"title": "Hush", "seen_at": time(0)}));
    me.api(Phone).ingest(json!({"plays": [good, bad]})).await.error(400);
    open(&me.app, "ranking?kind=tracks").await.click("Hush").await.press("Love").await;
    let album = open(&me.app, "ranking?kind=albums").await.click("Hush").await;
    let album =
        album.form("Use this cover").upload(&[("hush.png", &png_in([9, 9, 9], 40, 40))]).await;
    (me, album)
}

async fn everything(me: &Account) -> Vec<Vec<String>> {
    let mut state = Vec::new();
    for table in [
        "plays",
        "tokens",
        "corrections",
        "dismissed_suggestions",
        "imports",
        "rejected_batches",
        "album_covers",
        "account_settings",
        "logins",
        "invitations",
        "connections",
        "alerts",
        "loves",
        "approvals",
    ] {
        let rows = format!(
            "SELECT (to_jsonb(it) - 'last_used_at')::text FROM spinslip.{table} it WHERE account_id = 1 ORDER BY 1"
        );
        state.push(me.app.database.column(&rows).await);
    }
    state.push(
        me.app.database.column("SELECT it::text FROM spinslip.accounts it ORDER BY id").await,
    );
    state
}

#[tokio::test]
async fn no_route_shows_a_member_another_account() {
    let (me, album) = account_with_secrets().await;
    let member = join(&album, "bo").await;
    let id = text(&me.read("top/albums").await["top"][0]["id"]);
    let cover = album.attributes(".hero img", "src")[0].split('/').nth(1).unwrap().to_owned();
    let listen = me.stored().await[0]["id"].take();
    let pages = routed_pages();
    assert!(pages.contains("export") && pages.contains("members"), "{pages:?}");
    for page in pages {
        let page = page.replace("{key}", &cover).replace("{size}", "large");
        let named = member.open(&format!("{page}?account=me&format=jsonl&id={id}")).await;
        let unknown = member.open(&format!("{page}?account=nobody&format=jsonl&id={id}")).await;
        assert!(matches!(named.status, 404 | 405) && named.text() == unknown.text(), "{page}");
        for ids in [
            format!("id={id}&album={id}"),
            format!("id={}&listen={}", text(&me.app.rejected().await[0]["id"]), text(&listen)),
        ] {
            let own = member.browser.get(&format!("/admin/{page}?format=jsonl&{ids}")).await;
            assert!(
                own.status < 500 && !own.text.contains("Hush") && !own.text.contains("JFIF"),
                "{page}"
            );
            assert!(!own.text.contains("account=me"), "{page}");
        }
    }
    assert_eq!(member.open("members").await.status, 403);
    member.browser.get("/admin/v1/accounts").await.error(401);
}

#[tokio::test]
async fn no_form_lets_a_member_change_another_account() {
    let (me, album) = account_with_secrets().await;
    let member = join(&album, "bo").await;
    let page = async |name: &str| album.open(name).await;
    let (batch, editor) =
        (page("rejected").await.click("Sent on").await, page("history").await.click("Edit").await);
    let connection =
        Connection::make(&me.app.server, StandIn::<Listenbrainz>::start().await.request("out"))
            .await;
    let next_step = async |kind: &str, request: serde_json::Value| {
        let mut form = page(&format!("connect?account=me&kind={kind}")).await.form("Continue");
        for (name, value) in &mut form.fields {
            request[&*name].as_str().inspect(|given| *value = given.to_string());
        }
        form.submit().await
    };
    let lastfm = next_step("lastfm", StandIn::<Lastfm>::start().await.request()).await;
    let apple = next_step("apple_music", StandIn::<AppleMusic>::start().await.request()).await;
    let forms = [
        page("connections").await.form("Yes, remove"),
        page("connections").await.form("Save and send"),
        page("connections").await.click("Sync log").await.form("Save"),
        page(&format!("connect?account=me&id={}", connection.id())).await.form("Connect"),
        lastfm.form("Finish"),
        apple.form("Sign in with Apple"),
        page("tokens").await.form("Create").set("label", "spy"),
        page("tokens").await.form("Yes, rotate"),
        page("tokens").await.form("Yes, revoke"),
        page("transfer").await.form("Yes, undo"),
        page("transfer").await.form("Import"),
        page("settings").await.form("Save").untick("public"),
        page("corrections").await.form("Undo"),
        page("suggestions").await.form("Accept"),
        page("suggestions").await.form("Dismiss"),
        page("add").await.form("Add").set("artist", "Spy").set("titles", "Spy"),
        page("password").await.form("Save").set("password", "the spy's own password"),
        page("members").await.form("Invite"),
        page("members").await.form("Create without").set("name", "spy"),
        Form {
            url: album.url.join("backups?account=me").unwrap(),
            ..page("members").await.form("Invite")
        },
        batch.form("Rescue"),
        batch.form("Mend").set("artist", "Spy"),
        batch.form("Yes, delete"),
        editor.click("Delete").await.form("Yes, delete"),
        editor.click("Hide").await.form("Hide 1"),
        page("approve?cb=http://127.0.0.1:9/").await.form("Approve"),
        page("loves").await.form("Unlove"),
        page("ranking?kind=tracks").await.click("Hush").await.form("Unlove"),
        album.form("Use this cover"),
        album.form("Remove the cover"),
    ];
    let posted =
        BTreeSet::from_iter(forms.iter().map(|form| form.url.path().replace("/admin/", "")));
    for page in routed_pages().difference(&posted) {
        assert_eq!(
            member.browser.post_form(&format!("/admin/{page}"), &[("", "")]).await.status,
            405,
            "{page} has an untested form"
        );
    }

    let (before, key) =
        (everything(&me).await, member.attributes("[name=form_key]", "value").remove(0));
    for form in forms {
        let as_it_is = Form { browser: member.browser.clone(), ..form.set("form_key", &key) };
        let url = as_it_is.url.as_str().replace("account=me", "account=bo").parse().unwrap();
        for (form, must_fail) in [(as_it_is.clone(), true), (Form { url, ..as_it_is }, false)] {
            let reply = match form.url.path() {
                "/admin/upload" | "/admin/cover" => {
                    form.upload(&[("spy.png", &png_in([1, 1, 1], 9, 9))]).await
                }
                _ => form.submit().await,
            };
            assert!(
                reply.status < 500 && (reply.status == 404 || !must_fail),
                "{}: {}",
                form.url,
                reply.status
            );
            assert!(!reply.text().contains("Hush"), "{}", form.url);
            assert_eq!(everything(&me).await, before, "{}", form.url);
        }
    }
}

#[tokio::test]
async fn an_invitation_works_once_and_a_new_one_replaces_the_password() {
    let app = Fixture::start().await;
    let members = open(&app, "members").await;
    let link = members.form("Create and invite").set("name", "Bo ").submit().await.secret();
    let form = app.server.visitor.open(&link).await.form("Sign in");
    assert_eq!(form.clone().set("password", "short").submit().await.status, 400);
    let form = form.set("password", PASSWORD);
    let (home, twin) = tokio::join!(form.submit(), form.submit());
    assert_eq!([home.url.path(), twin.url.path()], ["/admin/home"; 2]);
    assert_eq!(form.clone().set("password", "somebody else's").submit().await.status, 401);
    assert_eq!(app.server.visitor.get("/u/bo/now").await.status, 404);
    // An instance of an earlier release takes any row there for the owner's.
    assert_eq!(app.database.count("spinslip.owner_passes").await, 1);

    let link = members.reload().await.press("New password link for bo").await.secret();
    let again = app
        .server
        .visitor
        .open(&link)
        .await
        .form("Sign in")
        .set("password", "another password")
        .submit()
        .await;
    assert_eq!(
        [home.reload().await.url.path(), again.url.path()],
        ["/admin/sign-in", "/admin/home"]
    );
    members.reload().await.press("Yes, remove").await;
    assert_eq!(again.reload().await.url.path(), "/admin/sign-in");
}

#[tokio::test]
async fn the_owners_login_and_a_members_never_replace_each_other() {
    let app = Fixture::start().await;
    let home = open(&app, "home").await;
    let member = join(&home, "bo").await;
    assert_eq!(home.open("password?account=bo").await.status, 400);
    let invite_me = home.open("members").await.form("Invite for me");
    home.open("password").await.form("Save").set("password", PASSWORD).submit().await;
    assert_eq!(invite_me.submit().await.status, 400);
    assert_eq!(
        home.open("password?account=bo").await.attributes("[autocomplete=username]", "value"),
        ["me"]
    );

    member
        .open("password")
        .await
        .form("Save")
        .set("current", PASSWORD)
        .set("password", "a new password")
        .submit()
        .await;
    assert_eq!(member.open("members").await.status, 403);
    app.server.admin.delete("/admin/v1/accounts/bo").await;
    app.server.new_account("bo").await;
    assert_eq!(member.reload().await.url.path(), "/admin/sign-in");
}
