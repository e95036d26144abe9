//! Audioscrobbler 1.2: only a wrong credential is `BADAUTH`, and no play holds up another.

use chrono::Utc;
use md5::{Digest, Md5};
use serde_json::json;

use crate::harness::*;

async fn new_token(app: &Fixture, request: serde_json::Value) -> String {
    let created = app.server.admin.post("/admin/v1/accounts/me/tokens", request).await.json(201);
    created["token"].as_str().unwrap().to_owned()
}

async fn legacy_token(app: &Fixture) -> String {
    new_token(app, json!({"legacy_auth": true})).await
}

fn query(user: &str, token: &str, time: i64) -> String {
    let proof = hex::encode(Md5::digest(format!("{}{time}", hex::encode(Md5::digest(token)))));
    format!("?hs=true&p=1.2.1&c=mdc&v=0.24&u={user}&t={time}&a={proof}")
}

async fn handshake(server: &Server, token: &str) -> Reply {
    server.visitor.get(&format!("/1.2/{}", query("me", token, Utc::now().timestamp()))).await
}

async fn session(server: &Server, token: &str) -> String {
    handshake(server, token).await.text.lines().nth(1).unwrap().to_owned()
}

async fn post(server: &Server, route: &str, form: String) -> (u16, String) {
    let request = server.visitor.request(reqwest::Method::POST, &format!("/1.2/{route}"));
    let reply = Reply::to(request.body(form)).await;
    (reply.status, reply.text)
}

async fn submit_one(server: &Server, session: &str) -> (u16, String) {
    post(server, "submit", format!("s={session}&a[0]=A&t[0]=T&i[0]=1704067200")).await
}

fn word(text: &str) -> (u16, String) {
    (200, format!("{text}\n"))
}

#[tokio::test]
async fn a_handshake_is_four_lines_at_any_usual_url() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays"]).await;
    let token = legacy_token(&app).await;
    let key = session(&app.server, &token).await;
    assert_eq!(key.len(), 32);
    let base = "https://example.com/plays/1.2";
    for path in ["/", "//", "/1.2", "/1.2//", "/2.0/", "/apis/audioscrobbler_legacy/"] {
        let query = query("Me", &token, Utc::now().timestamp() - 12 * 3600);
        let reply = app.server.visitor.get(&format!("{path}{query}")).await;
        assert_eq!(reply.text, format!("OK\n{key}\n{base}/now-playing\n{base}/submit\n"), "{path}");
    }
    assert!(!app.server.stop().await.stderr().contains(&key));
}

#[tokio::test]
async fn a_wrong_credential_or_clock_gets_its_word_with_a_200() {
    let app = Fixture::start().await;
    let (token, now) = (legacy_token(&app).await, Utc::now().timestamp());
    let reader = new_token(&app, json!({"legacy_auth": true, "scope": "read"})).await;
    for (query, expected) in [
        (query("me", &app.token, now), "BADAUTH"),
        (query("me", &reader, now), "BADAUTH"),
        (query("nobody", &token, now), "BADAUTH"),
        ("?hs=true".to_owned(), "BADAUTH"),
        (query("me", &token, now - 2 * 86_400), "BADTIME"),
        (query("me", &token, i64::MIN), "BADTIME"),
    ] {
        let reply = app.server.visitor.get(&format!("/{query}")).await;
        assert_eq!((reply.status, reply.text), word(expected), "{query}");
    }
    for session in ["short", &"0".repeat(32)] {
        assert_eq!(submit_one(&app.server, session).await, word("BADSESSION"));
    }
}

#[tokio::test]
async fn a_session_survives_a_restart_and_ends_with_its_token() {
    let app = Fixture::start().await;
    let key = session(&app.server, &legacy_token(&app).await).await;
    app.server.stop().await;
    let server = Server::on(&app.database, &[]).await;
    assert_eq!(submit_one(&server, &key).await, word("OK"));
    app.database.execute("DELETE FROM spinslip.tokens").await;
    assert_eq!(submit_one(&server, &key).await, word("BADSESSION"));
}

#[tokio::test]
async fn a_bad_item_is_set_aside_a_skip_is_left_out_and_a_love_is_kept() {
    let app = Fixture::start().await;
    let key = session(&app.server, &legacy_token(&app).await).await;
    let items = [
        "a[0]=%C3%85sa&t[0]=Whole&i[0]=1704067200&o[0]=P&r[0]=&l[0]=201&b[0]=Salt&n[0]=3/12&m[0]=",
        "a[1]=&t[1]=No+Artist&i[1]=1704067300",
        "a[2]=A&t[2]=No+Time&i[2]=soon",
        "a[3]=A&t[3]=Skipped&i[3]=1704067400&r[3]=S",
        "a%5B4%5D=A&t%5B4%5D=Loved&i%5B4%5D=1704067500&r[4]=L&r[4]=&l[4]=0&m[4]=junk",
    ];
    for _resend in 0..2 {
        let form = format!("s={key}&{}", items.join("&"));
        assert_eq!(post(&app.server, "submit", form).await, word("OK"));
    }
    let fields = ["artist", "title", "album", "duration_ms", "track_number"];
    let plays = app.phone.stored_plays().await;
    assert_eq!(
        json!(Vec::from_iter(plays.iter().map(|play| fields.map(|it| &play[it])))),
        json!([["A", "Loved", null, null, null], ["Åsa", "Whole", "Salt", 201_000, 3]])
    );
    let rejected = app.rejected().await;
    let kept = app.run(&["rejected", "show", rejected[0]["id"].as_str().unwrap()]).await.json();
    assert_eq!((rejected.len(), kept["plays"].as_array().unwrap().len()), (1, 2));
    assert!(!kept.to_string().contains(&key));
    let loves = app.player.get("/1/feedback/user/me/get-feedback?metadata=true").await.json(200);
    assert_eq!(loves["total_count"], 1);
    assert_eq!(loves["feedback"][0]["track_metadata"]["track_name"], "Loved");
}

#[tokio::test]
async fn a_notice_shows_on_the_card_and_a_bad_one_blocks_nothing() {
    let app = Fixture::start().await;
    let key = session(&app.server, &legacy_token(&app).await).await;
    for fields in ["a=A&t=Now&b=&l=200&n=&m=", "a=&t="] {
        assert_eq!(post(&app.server, "now-playing", format!("s={key}&{fields}")).await, word("OK"));
    }
    let card = app.server.visitor.get("/now.json").await.json(200);
    assert_eq!((&card["now_playing"]["title"], &card["plays"]), (&json!("Now"), &json!([])));
}

#[tokio::test]
async fn an_outage_fails_the_handshake_too_and_is_never_badauth() {
    let app = Fixture::start().await;
    let token = legacy_token(&app).await;
    let key = session(&app.server, &token).await;
    let cannot_write = "ALTER TABLE spinslip.plays ADD CHECK (false);
        ALTER TABLE spinslip.installation ADD CHECK (false) NOT VALID";
    for trouble in [cannot_write, "ALTER SCHEMA spinslip RENAME TO gone"] {
        app.database.execute(trouble).await;
        let Reply { status, text, .. } = handshake(&app.server, &token).await;
        for (status, text) in [(status, text), submit_one(&app.server, &key).await] {
            assert!(status == 503 && text.starts_with("FAILED "), "{status} {text}");
        }
    }
}
