//! One listen reported twice is stored twice and shown once.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::harness::*;

/// The id numbers on an account's card, newest first.
async fn shown(app: &Fixture, account: &str, limit: usize) -> Vec<usize> {
    let ids = app.server.visitor.card(&format!("/u/{account}/now.json?limit={limit}"), "id").await;
    ids.iter().map(|id| id.parse::<uuid::Uuid>().unwrap().as_u128() as usize).collect()
}

#[tokio::test]
async fn under_a_second_collapses_and_exactly_a_second_does_not() {
    let app = Fixture::start().await;
    for (gap_ms, expected) in [(0, vec![1]), (2, vec![1]), (999, vec![1]), (1000, vec![2, 1])] {
        let account = format!("gap-{gap_ms}");
        let phone = app.server.new_account(&account).await;
        phone.send_plays(&[play_at(2, "Low Tide", gap_ms)]).await.json(200);
        phone.send_plays(&[play_at(1, "Low Tide", 0)]).await.json(200);
        assert_eq!(shown(&app, &account, 10).await, expected, "{gap_ms} ms");
        assert_eq!(phone.stored_plays().await.len(), 2);
    }
}

#[tokio::test]
async fn the_same_track_is_the_same_id_or_else_the_same_names_in_any_case() {
    let app = Fixture::start().await;
    let with_id =
        |n, title, track_id: &str| with(play_at(n, title, n as i64), "track_id", track_id);
    let batch = [
        play_at(1, "Jóga", 1),
        with(play_at(2, "JO\u{301}GA", 2), "artist", "THE HARBOUR LIGHTS"),
        with(play_at(3, "Jóga", 3), "artist", "Salt"),
        with_id(4, "Jóga", "a"),
        with_id(5, "Renamed", "a"),
        with_id(6, "Jóga", "A"),
    ];
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(shown(&app, "me", 10).await, [6, 4, 3, 1]);
}

#[tokio::test]
async fn a_deleted_play_takes_its_echoes_with_it_and_stays_deleted() {
    let app = Fixture::start().await;
    let at = |n, offset_ms| play_at(n, "Low Tide", offset_ms);
    let batch = [at(1, 0), at(2, 600), play_at(3, "Salt", 700), at(4, 1200), at(5, 2200)];
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(shown(&app, "me", 10).await, [5, 3, 1]);

    assert_eq!(app.delete_play(&batch[0]).await, 204);
    assert_eq!(app.delete_play(&batch[1]).await, 404);
    assert_eq!(app.phone.send_plays(&batch).await.summary(), "0 new, 5 dup");
    assert_eq!(shown(&app, "me", 10).await, [5, 3]);
    assert_eq!(app.phone.stored_plays().await.len(), 2);
    assert_eq!(app.database.count("spinslip.plays WHERE title = 'Low Tide'").await, 1);
}

#[derive(Clone, Copy)]
struct Row {
    id: usize,
    at_ms: i64,
    title: &'static str,
    track_id: Option<&'static str>,
}

impl Row {
    fn hides(&self, other: &Row) -> bool {
        let same_track = match (self.track_id, other.track_id) {
            (None, None) => self.title.to_lowercase() == other.title.to_lowercase(),
            (ours, theirs) => ours == theirs,
        };
        same_track
            && (self.at_ms, self.id) < (other.at_ms, other.id)
            && other.at_ms - self.at_ms < 1000
    }

    fn play(&self) -> Value {
        with(play_at(self.id, self.title, self.at_ms), "track_id", self.track_id)
    }
}

fn naively_shown(rows: &[Row], limit: usize) -> Vec<usize> {
    let mut visible: Vec<_> =
        rows.iter().filter(|row| !rows.iter().any(|other| other.hides(row))).collect();
    visible.sort_by_key(|row| (row.at_ms, row.id));
    visible.iter().rev().take(limit).map(|row| row.id).collect()
}

fn naively_delete(rows: &mut Vec<Row>, doomed: Row) {
    rows.retain(|row| row.id != doomed.id);
    while let Some(hidden) = rows.iter().find(|row| doomed.hides(row)).copied() {
        naively_delete(rows, hidden);
    }
}

#[tokio::test]
async fn the_card_agrees_with_a_naive_model_on_random_histories() {
    let app = Fixture::start().await;
    for seed in 0..30 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut rows: Vec<_> = (0..60)
            .map(|id| Row {
                id,
                at_ms: rng.random_range(0..30) * 500 + [0, 0, 1, 499].choose(rng).unwrap(),
                title: ["Éa", "éA", "B"].choose(rng).unwrap(),
                track_id: *[None, None, Some("1"), Some("2")].choose(rng).unwrap(),
            })
            .collect();
        rows.shuffle(rng);
        let account = format!("seed-{seed}");
        let phone = app.server.new_account(&account).await;
        for batch in rows.chunks(25) {
            phone.send_plays(&batch.iter().map(Row::play).collect::<Vec<_>>()).await.json(200);
        }

        for limit in [50, 1, rng.random_range(2..20), 50] {
            assert_eq!(
                shown(&app, &account, limit).await,
                naively_shown(&rows, limit),
                "seed {seed}"
            );
            let doomed = *rows.choose(rng).unwrap();
            let path = format!(
                "/admin/v1/accounts/{account}/plays/{}",
                doomed.play()["id"].as_str().unwrap()
            );
            assert_eq!(app.server.admin.delete(&path).await.status, 204, "seed {seed}");
            naively_delete(&mut rows, doomed);
        }
        assert_eq!(phone.stored_plays().await.len(), rows.len(), "seed {seed}");
    }
}
