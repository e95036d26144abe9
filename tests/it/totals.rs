//! The totals of all time equal a count of the plays, whatever was written in between.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;

async fn tops(app: &Fixture, period: &str) -> Vec<Value> {
    let mut tops = Vec::new();
    for kind in ["artists", "albums", "tracks"] {
        let path = format!("/v1/top/{kind}?limit=4&period={period}");
        tops.push(app.phone.get(&path).await.json(200)["top"].take());
    }
    tops
}

#[tokio::test]
async fn totals_agree_with_counting_after_any_writes() {
    let app = Fixture::start().await;
    let mut random = StdRng::seed_from_u64(9);
    let today = chrono::Utc::now().date_naive().and_time(chrono::NaiveTime::MIN).and_utc();
    let mut sent = Vec::new();
    for _ in 0..25 {
        let batch: Vec<_> = (0..random.random_range(1..12))
            .map(|n| {
                let mut pick =
                    |names: &[&str]| names[random.random_range(..names.len())].to_owned();
                let (artist, album) =
                    (pick(&["Åsa", "ÅSA", "B", "C", "D", "E"]), pick(&["X", "x", ""]));
                let title = pick(&["Low Tide", "LOW TIDE", "Two"]);
                // Around midnights, where a play can hide one of the next day.
                let seen_at = today - chrono::TimeDelta::days(random.random_range(1..4))
                    + chrono::TimeDelta::milliseconds(random.random_range(-1500..1500));
                json!({"id": play(sent.len() + n)["id"], "title": title, "artist": artist,
                    "album": album, "seen_at": seen_at})
            })
            .collect();
        app.phone.send_plays(&batch).await.json(200);
        sent.extend(batch);
        for _ in 0..random.random_range(0..4) {
            app.delete_play(&sent[random.random_range(..sent.len())]).await;
        }

        // A period is counted from the plays themselves.
        assert_eq!(tops(&app, "all").await, tops(&app, "30d").await);
        let count = app.player.get("/1/user/me/listen-count").await.json(200);
        let listens = app.player.get("/1/user/me/listens?count=1000").await.json(200);
        assert_eq!(count["payload"]["count"], listens["payload"]["count"]);
    }
    assert_eq!(app.database.count("spinslip.changed_days").await, 0);
}

#[tokio::test]
async fn many_rare_spellings_together_can_lead() {
    let app = Fixture::start().await;
    let rivals = (0..20).map(|n| with(play(n), "artist", format!("Rival {}", n % 5)));
    app.phone.send_plays(&rivals.collect::<Vec<_>>()).await.json(200);
    for (n, artist) in ["ABC", "Abc", "aBc", "abC", "abc"].into_iter().enumerate() {
        app.phone.send_plays(&[with(play(100 + n), "artist", artist)]).await.json(200);
        assert_eq!(tops(&app, "all").await[0][0]["name"], if n < 3 { "Rival 0" } else { "ABC" });
    }
}

#[tokio::test]
async fn an_undone_import_and_a_deleted_account_leave_no_totals() {
    let app = Fixture::start().await;
    let years = (0..800).fold("artist,title,time\n".to_owned(), |file, day| {
        file + &format!("A,Low Tide,{}\n", 1_600_000_000 + day * 86_400)
    });
    let import = app.import(years, &[]).await;
    assert_eq!(tops(&app, "all").await[0], json!([{"name": "A", "plays": 800}]));
    app.undo(&import).await;
    assert_eq!(tops(&app, "all").await[0], json!([]));
    assert_eq!(app.database.count("spinslip.totals").await, 0);

    app.phone.send_plays(&[play(1)]).await.json(200);
    tops(&app, "all").await;
    app.phone.send_plays(&[play(2)]).await.json(200);
    assert_eq!(app.server.admin.delete("/admin/v1/accounts/me").await.status, 204);
    for table in ["totals", "counted_days", "changed_days"] {
        assert_eq!(app.database.count(&format!("spinslip.{table}")).await, 0, "{table}");
    }
}

#[tokio::test]
async fn a_database_that_refuses_the_update_still_gives_the_true_count() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..3)).await.json(200);
    tops(&app, "all").await;
    app.phone.send_plays(&plays(3..5)).await.json(200);
    app.database.execute("ALTER TABLE spinslip.totals ADD CHECK (plays < 4)").await;
    assert_eq!(tops(&app, "all").await[0][0]["plays"], 5);
}
