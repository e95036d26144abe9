//! One listen that was reported twice is shown once.

use chrono::TimeDelta;
use reqwest::Method;
use serde_json::{Value, json};

use super::card::{expect_titles, read};
use crate::conform::case::CaseResult;
use crate::conform::samples::{id_of, past_time, play_at, text, with};
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[REPEAT, ONE_SECOND, TIE, SAME_TRACK, PAGE_EDGE, DELETION];

const DOUBLED: &str = "one listen shows twice";

const REPEAT: Case = Case {
    id: "card/collapse",
    claim: "A repeat within a second is hidden, in whatever order rows arrive",
    harm: DOUBLED,
    check: |target| {
        // The last is hidden by a row that is itself hidden.
        let scenario = "A at 999 ms, then B at 500, A at 0 and A at 1900";
        send_singly(target, &[at("A", 999), at("B", 500), at("A", 0), at("A", 1900)])?;
        expect_titles(target, scenario, "", &["B", "A"])
    },
};

const ONE_SECOND: Case = Case {
    id: "card/one-second",
    claim: "Exactly one second apart is two plays",
    harm: "a track on repeat shows once",
    check: |target| {
        send_singly(target, &[at("A", 0), at("A", 1000)])?;
        expect_titles(target, "A at 0 and 1000 ms", "", &["A", "A"])
    },
};

const TIE: Case = Case {
    id: "card/equal-stamps",
    claim: "Of equal stamps the lowest id stays",
    harm: "one listen shows twice, or not at all",
    check: |target| {
        let mut twins = [at("A", 0), at("A", 0), at("A", 0)];
        twins.sort_by_key(id_of);
        let lowest = id_of(&twins[0]);
        // The lowest id arrives second, so that arrival order cannot pick it by chance.
        twins.swap(0, 1);
        send_singly(target, &twins)?;
        let scenario = "one track three times, with one stamp";
        expect_titles(target, scenario, "", &["A"])?;
        let card = read(target, "now.json")?.after(scenario);
        card.expect(id_of(&card.json["plays"][0]) == lowest, format_args!("the id {lowest}"))
    },
};

const SAME_TRACK: Case = Case {
    id: "card/same-track",
    claim: "The same track is the same track_id or, without one, the same names in any case",
    harm: "one listen shows twice, or two tracks show as one",
    check: |target| {
        let known = |title, offset_ms, id| with(at(title, offset_ms), &json!({"track_id": id}));
        let pairs = [
            [at("Été", 0), at("ÉTÉ", 100)],
            [known("B", 2000, "1"), known("B (Live)", 2100, "1")],
            [known("C", 4000, "2"), known("C", 4100, "3")],
            [known("D", 6000, "4"), at("D", 6100)],
            [at("E", 8000), with(at("E", 8100), &json!({"artist": "another"}))],
        ];
        send_singly(target, pairs.as_flattened())?;
        let scenario = "pairs 100 ms apart: Été in two cases, B with one track_id, C with two, \
                     D with and without one, E by two artists";
        expect_titles(target, scenario, "", &["E", "E", "D", "D", "C", "C", "B", "Été"])
    },
};

const PAGE_EDGE: Case = Case {
    id: "card/page-edge",
    claim: "The rule holds at the edge of a page, and the page is still full",
    harm: "a short card shows a repeat, or too few plays",
    check: |target| {
        send_singly(target, &[at("A", 0), at("B", 200), at("C", 400), at("A", 600), at("A", 800)])?;
        let scenario = "A, B, C, A and A, 200 ms apart";
        expect_titles(target, scenario, "?limit=1", &["C"])?;
        expect_titles(target, scenario, "?limit=2", &["C", "B"])
    },
};

const DELETION: Case = Case {
    id: "card/hidden-rows",
    claim: "A hidden row stays stored, until the play that hides it is deleted",
    harm: "a deleted play's twin takes its place",
    check: |target| {
        let sent @ [shown, hidden, _] = &[at("A", 0), at("A", 500), at("B", 700)];
        send_singly(target, sent)?;
        let scenario = "A at 0 and 500 ms, B at 700";
        target.read_back(hidden)?.after(scenario).expect_status(200)?;

        let path = format!("/plays/{}", text(shown, "id"));
        target.manage(Method::DELETE, path, Value::Null)?.expect_status(204)?;
        let scenario = format!("{scenario}; delete the first");
        target.read_back(hidden)?.after(&scenario).expect_status(404)?;
        expect_titles(target, &scenario, "", &["B"])
    },
};

fn at(title: &str, offset_ms: i64) -> Value {
    play_at(title, past_time(0) + TimeDelta::milliseconds(offset_ms))
}

fn send_singly(target: &Target, plays: &[Value]) -> CaseResult {
    target.throwaway()?;
    plays.iter().try_for_each(|play| target.send_play(play)?.expect_counts(1, 0))
}
