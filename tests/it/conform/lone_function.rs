//! `--ingest-only`, against the least function that loses nothing and against its broken variants.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde_json::{Value, json};
use uuid::Uuid;

use super::servers::judge_with_token;
use super::{assert_caught, serve, with_outcome};
use crate::harness::*;

const TOKEN: &str = "the-lone-functions-token";
const PATH: &str = "/functions/v1/ingest";

/// Each warning is for one thing that the function leaves out.
const WARNINGS: [&str; 7] = [
    "auth/headers",
    "reply/summary",
    "reply/challenge",
    "bad/named",
    "bad/ranges",
    "limit/body",
    "ingest/stats",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    ForbidsBadToken,
    Limit(usize),
    NoDedupe,
    SkipsBadPlays,
    StoresPlaysBeforeTheBadOne,
    AcceptsAnyId,
    NoCounts,
    RefusesWith(u16),
    AnswersNulWith(u16),
}

impl Flaw {
    fn ingest(self, ids: &mut HashSet<String>, headers: &HeaderMap, body: &str) -> (u16, Value) {
        let error = |status, text| (status, json!({"error": text}));
        let refusal = if let Self::RefusesWith(status) = self { status } else { 400 };
        if headers.get("x-ingest-token").is_none_or(|token| token != TOKEN) {
            return error(if self == Self::ForbidsBadToken { 403 } else { 401 }, "unauthorized");
        }
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let Some(plays) = json["plays"].as_array() else { return error(refusal, "no plays") };
        if plays.len() > if let Self::Limit(limit) = self { limit } else { 100 } {
            return error(refusal, "too many");
        }
        let id = |play: &Value| play["id"].as_str().unwrap().to_lowercase();
        let is_good = |play: &&Value| {
            ["id", "title", "artist", "seen_at"].iter().all(|field| play[field].is_string())
                && (self == Self::AcceptsAnyId || Uuid::try_parse(&id(play)).is_ok())
        };
        let good: Vec<_> = plays.iter().filter(is_good).collect();
        if good.len() < plays.len() && self != Self::SkipsBadPlays {
            if self == Self::StoresPlaysBeforeTheBadOne {
                ids.extend(plays.iter().take_while(is_good).map(id));
            }
            return error(refusal, "invalid play");
        }
        if let Self::AnswersNulWith(status) = self
            && body.contains("\\u0000")
        {
            return error(status, "unsupported Unicode escape sequence");
        }
        let new = good.iter().filter(|play| ids.insert(id(play)) || self == Self::NoDedupe).count();
        match self {
            Self::NoCounts => (200, json!({"ok": true})),
            _ => (200, json!({"inserted": new, "duplicates": good.len() - new})),
        }
    }

    async fn serve(self) -> String {
        let ids = Arc::new(Mutex::new(HashSet::new()));
        let function = async move |headers: HeaderMap, body: String| {
            let (status, reply) = self.ingest(&mut ids.lock().unwrap(), &headers, &body);
            (StatusCode::from_u16(status).unwrap(), Json(reply))
        };
        let router = axum::Router::new().route(PATH, post(function));
        serve(router.layer(DefaultBodyLimit::disable())).await + PATH
    }

    async fn judge(self) -> (Option<i32>, Value) {
        let run = judge_with_token(&self.serve().await, TOKEN, &["--ingest-only"]).await;
        (run.status.code(), serde_json::from_str(&run.stdout).unwrap())
    }
}

fn new_warnings(report: &Value) -> Vec<&str> {
    with_outcome(report, "warning").into_iter().filter(|id| !WARNINGS.contains(id)).collect()
}

#[tokio::test]
async fn a_lone_function_that_loses_nothing_conforms() {
    let (exit_code, report) = Flaw::None.judge().await;
    assert_eq!(exit_code, Some(0), "{report}");
    assert_eq!(with_outcome(&report, "warning"), WARNINGS, "{report}");
    for case in ["row/401", "row/4xx", "limit/100", "bad/atomic", "ingest/dedupe"] {
        assert!(with_outcome(&report, "pass").contains(&case), "{case} in {report}");
    }
    assert!(with_outcome(&report, "skipped").contains(&"read/me"), "{report}");
}

#[tokio::test]
async fn without_the_flag_a_lone_function_is_held_to_the_whole_api() {
    let run = judge_with_token(&Flaw::None.serve().await, TOKEN, &["--case", "read/me"]).await;
    assert_caught(&run, "read/me", "404");
}

#[tokio::test]
async fn each_flaw_of_a_lone_function_is_one_failure() {
    let flaws = [
        (Flaw::ForbidsBadToken, "auth/bad-token", "403"),
        (Flaw::Limit(99), "limit/100", "too many"),
        (Flaw::Limit(1000), "limit/101", "\"inserted\":101"),
        (Flaw::NoDedupe, "ingest/dedupe", "\"inserted\":1"),
        (Flaw::SkipsBadPlays, "bad/atomic", "\"inserted\":2"),
        (Flaw::StoresPlaysBeforeTheBadOne, "bad/atomic", "\"duplicates\":1"),
        (Flaw::AcceptsAnyId, "bad/values", "200"),
        (Flaw::NoCounts, "ingest/stored", "\"ok\""),
        (Flaw::AnswersNulWith(400), "odd/discarded", "400"),
    ];
    for (flaw, case, seen) in flaws {
        let (exit_code, report) = flaw.judge().await;
        assert_eq!((exit_code, with_outcome(&report, "fail")), (Some(1), vec![case]), "{report}");
        assert!(new_warnings(&report).is_empty(), "{flaw:?}: {report}");
        let failed = report["cases"].as_array().unwrap().iter().find(|it| it["id"] == case);
        assert!(failed.unwrap()["failure"]["seen"].as_str().unwrap().contains(seen), "{report}");
    }
}

#[tokio::test]
async fn a_departure_that_loses_nothing_is_one_warning() {
    for (flaw, case) in
        [(Flaw::RefusesWith(422), "reply/error"), (Flaw::AnswersNulWith(500), "odd/nul")]
    {
        let (exit_code, report) = flaw.judge().await;
        assert_eq!((exit_code, new_warnings(&report)), (Some(0), vec![case]), "{report}");
    }
}

#[tokio::test]
async fn our_ingest_route_earns_no_warning() {
    let app = Fixture::start().await;
    let run = judge_with_token(&app.server.visitor.base_url, &app.token, &["--ingest-only"]).await;
    let report = run.json();
    assert!(with_outcome(&report, "warning").is_empty(), "{report}");
    assert!(with_outcome(&report, "pass").contains(&"bad/stats"), "{report}");
}
