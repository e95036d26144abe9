//! Each play says who sent it, and when it arrived.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::harness::*;

const TOKENS: &str = "/admin/v1/accounts/me/tokens";

async fn senders(phone: &Api) -> Value {
    phone.stored_plays().await.iter().rev().map(|play| play["sender"].clone()).collect()
}

#[tokio::test]
async fn a_token_stays_one_sender_through_a_rotation_and_is_named_after_it_is_revoked() {
    let app = Fixture::start().await;
    let (admin, before) = (&app.server.admin, Utc::now());
    let send = async |token: &Value, n| {
        let client = app.server.visitor.with_token(token["token"].as_str().unwrap());
        client.send_plays(&[play(n)]).await.json(200);
        format!("{TOKENS}/{}", token["id"].as_str().unwrap())
    };
    let path = send(&admin.post(TOKENS, json!({"label": "kitchen"})).await.json(201), 1).await;
    let path = send(&admin.post(&format!("{path}/rotate"), json!({})).await.json(201), 2).await;
    assert_eq!(admin.delete(&path).await.status, 204);
    send(&admin.post(TOKENS, json!({"label": "kitchen"})).await.json(201), 3).await;

    assert_eq!(senders(&app.phone).await, json!(["kitchen", "kitchen", "kitchen"]));
    let ids = app.database.column("SELECT sender FROM spinslip.plays ORDER BY seen_at").await;
    assert!(ids[0] == ids[1] && ids[1] != ids[2], "{ids:?}");
    let stored = app.phone.stored_plays().await;
    let received_at: DateTime<Utc> = stored[0]["received_at"].as_str().unwrap().parse().unwrap();
    assert!((before..Utc::now()).contains(&received_at));
}

#[tokio::test]
async fn every_way_in_records_its_sender_and_a_restore_keeps_them_all() {
    let app = Fixture::start().await;
    app.player.submit_listens("single", &[listen("Listen", 0)]).await.json(200);
    app.phone.send_plays(&[play(1), json!({})]).await.error(400);
    let rejected = app.rejected().await.remove(0);
    app.run(&["rejected", "replay", rejected["id"].as_str().unwrap()]).await.success();
    let file = "artist,title,time\nThe Harbour Lights,Listen,1704067200\nAna,Tide,1704090000\n";
    app.import(file, &[]).await;
    assert_eq!(senders(&app.phone).await, json!(["phone", "phone", "csv"]));
    let replayed = &app.phone.stored_plays().await[1];
    assert_eq!(replayed["received_at"], rejected["received_at"]);

    let export = app.run(&["export"]).await.stdout;
    assert_eq!(export.matches(r#""other_sender_ids":["csv"]"#).count(), 1, "{export}");
    let elsewhere = Fixture::start().await;
    for inserted in [3, 0] {
        assert_eq!(elsewhere.import(&export, &[]).await["inserted"], inserted);
        assert_eq!(elsewhere.phone.stored_plays().await, app.phone.stored_plays().await);
        let plays = |export: &str| -> Vec<String> {
            export.lines().filter(|line| line.contains("\"play\"")).map(str::to_owned).collect()
        };
        assert_eq!(plays(&elsewhere.run(&["export"]).await.stdout), plays(&export));
    }
}
