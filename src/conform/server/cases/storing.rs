//! What a 200 stores, and what its receipt says.

use serde_json::{Value, json};

use crate::conform::case::{CaseResult, require, require_equal};
use crate::conform::samples::{
    fields, fingerprint, id_of, past_time, play, plays, stat, stats, time, with,
};
use crate::conform::server::parallel::in_parallel;
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[STORED, FULL_BATCH, OPTIONAL, DEDUPE, COUNTS, OVERLAP, STATS];

const STORED: Case = Case {
    id: "ingest/stored",
    claim: "What got a 200 reads back unaltered, to the microsecond",
    harm: "the only copy of a play is deleted",
    check: |target| {
        let described = json!({
            "title": "La\u{301}v  Tíde <🌊>", "album": "Salt", "track_id": "1440000001",
            "duration_ms": 201_000, "artwork_url": "musicKit://artwork/{w}x{h}",
            "url": "https://example.com/1", "isrc": "XX0002600001",
        });
        let seen_at = past_time(0).format("%FT%H:%M:05.123456+02:00").to_string();
        let sent = with(with(play(), &described), &json!({"seen_at": seen_at}));
        target.send_play(&sent)?.expect_counts(1, 0)?;
        let stored = target.read_back(&sent)?.after("a play got 200");
        stored.expect_fields(&described)?;
        stored.expect(time(&stored.json, "seen_at") == time(&sent, "seen_at"), seen_at)
    },
};

const FULL_BATCH: Case = Case {
    id: "ingest/full-batch",
    claim: "So do the plays of a full batch",
    harm: "a backlog is deleted, and something else is stored",
    check: |target| {
        let batch = plays(100);
        target.send_plays(&batch)?.expect_counts(100, 0)?;
        // Only a sample is read back, to stay under a rate limit.
        batch.iter().step_by(11).try_for_each(|sent| {
            let stored = target.read_back(sent)?.after("100 plays got 200").given(200)?;
            stored.expect(fingerprint(&stored.json) == fingerprint(sent), fingerprint(sent))
        })
    },
};

const OPTIONAL: Case = Case {
    id: "ingest/optional",
    claim: "An optional field may be null or empty, and an unknown one is ignored",
    harm: "plays with no album, or from a newer app, are discarded",
    check: |target| {
        for nothing in [json!(null), json!("")] {
            let optional = ["album", "track_id", "artwork_url", "url", "isrc"];
            let blanks: Value = optional.map(|name| (name, nothing.clone())).into_iter().collect();
            let play = with(with(play(), &blanks), &json!({"duration_ms": null, "mood": [1]}));
            let stat = with(stat(), &json!({"album": nothing, "last_played_at": nothing}));
            let body = json!({"plays": [play], "song_stats": [stat], "app": {"version": 2}});
            target.ingest(body)?.expect_fields(&json!({"inserted": 1, "song_stats": 1}))?;
        }
        Ok(())
    },
};

const DEDUPE: Case = Case {
    id: "ingest/dedupe",
    claim: "A resent id, in either case, is a duplicate; the first version stays",
    harm: "a lost reply doubles plays",
    check: |target| {
        let changed = |play: &Value| {
            with(play.clone(), &json!({"id": id_of(play).to_uppercase(), "title": "Changed"}))
        };
        let (resent, doubled) = (play(), play());
        target.send_play(&resent)?.expect_counts(1, 0)?;
        target.send_play(&changed(&resent))?.after("a play got 200").expect_counts(0, 1)?;
        target.send_plays(&[doubled.clone(), changed(&doubled)])?.expect_counts(1, 1)?;
        for first in [resent, doubled] {
            let stored = target.read_back(&first)?.after("one id with two titles");
            stored.expect_fields(&json!({"title": first["title"]}))?;
        }
        expect_rows(target, "two plays, twice each", 2)
    },
};

const COUNTS: Case = Case {
    id: "ingest/counts",
    claim: "The receipt counts new plays, duplicates and stats",
    harm: "a client that checks the receipt resends for ever",
    check: |target| {
        let mut batch = plays(6);
        target.send_plays(&batch[..2])?.expect_counts(2, 0)?;
        batch.push(batch[5].clone());
        let reply = target.ingest(json!({"plays": batch, "song_stats": stats(2)}))?;
        reply.after("2 plays got 200, and come again with 4 new, one of them twice").expect_fields(
            &json!({"inserted": 4, "duplicates": 3, "song_stats": 2, "summary": "4 new, 3 dup"}),
        )
    },
};

const OVERLAP: Case = Case {
    id: "ingest/overlap",
    claim: "Overlapping batches store each play once, and do not deadlock",
    harm: "two syncs double plays, or block each other for good",
    check: |target| {
        let reversed = |items: &[Value]| items.iter().rev().cloned().collect::<Vec<_>>();
        let (plays, stats) = (plays(100), stats(100));
        let forwards = json!({"plays": plays, "song_stats": stats});
        let backwards = json!({"plays": reversed(&plays), "song_stats": reversed(&stats)});
        let scenario = "one batch four times at once, in opposite orders";
        let inserted = in_parallel(&[&forwards, &backwards, &forwards, &backwards], |body| {
            let receipt = target.ingest(body)?.after(scenario).given(200)?;
            Ok(u128::from(receipt.json["inserted"].as_u64().unwrap_or_default()))
        })?;
        let total: u128 = inserted.iter().sum();
        require(total == 100, scenario, "100 inserted in all", format_args!("{inserted:?}"))?;
        expect_rows(target, scenario, 100)
    },
};

const STATS: Case = Case {
    id: "ingest/stats",
    claim: "A song stat replaces the one before; the last in a batch wins",
    harm: "play counts grow with each resend",
    check: |target| {
        let first = stat();
        let total =
            |count: u32| with(first.clone(), &json!({"play_count": count, "album": "Salt"}));
        target.send_stats(&[total(41)])?.expect_fields(&json!({"song_stats": 1}))?;
        target.send_stats(&[total(50), total(7)])?.expect_fields(&json!({"song_stats": 2}))?;

        let mut rows = target.pages("song_stats", 1000)?.concat();
        rows.retain(|row| row["track_id"] == first["track_id"]);
        let last = total(7);
        let is_last = |row: &Value| fields(&last).all(|(name, value)| row[name] == *value);
        let holds = matches!(&rows[..], [row] if is_last(row));
        require(holds, "totals of 41, then 50 and 7", json!([last]), json!(rows))
    },
};

/// Rows are counted only in a throwaway account, because any other may hold more.
fn expect_rows(target: &Target, scenario: &str, expected: usize) -> CaseResult {
    if target.throwaway().is_err() {
        return Ok(());
    }
    let rows = target.pages("plays", 1000)?.concat().len();
    require_equal(format_args!("{scenario}; then count the rows of /v1/plays"), expected, rows)
}
