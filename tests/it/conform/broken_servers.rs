//! Our server behind a proxy that breaks it in one way at a time.

use std::panic::resume_unwind;

use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

use super::servers::judge;
use super::{assert_caught, serve};
use crate::harness::*;

/// A request on its way to the real server.
struct Call {
    upstream: Api,
    method: Method,
    path: String,
    headers: HeaderMap,
    body: String,
}

impl Call {
    fn plays(&self) -> Vec<Value> {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        body["plays"].as_array().cloned().unwrap_or_default()
    }

    async fn pass(&self) -> Reply {
        self.pass_with(self.body.clone()).await
    }

    async fn pass_with(&self, body: String) -> Reply {
        let request = self.upstream.request(self.method.clone(), &self.path);
        Reply::to(request.headers(self.headers.clone()).body(body)).await
    }

    async fn pass_plays(&self, plays: &[Value]) -> Reply {
        self.pass_with(json!({"plays": plays}).to_string()).await
    }

    async fn pass_each_play(&self, change: impl Fn(&mut Value)) -> Reply {
        let mut plays = self.plays();
        plays.iter_mut().for_each(change);
        if plays.is_empty() { self.pass().await } else { self.pass_plays(&plays).await }
    }

    async fn pass_but_turn(&self, right: u16, wrong: u16) -> Reply {
        let reply = self.pass().await;
        Reply { status: if reply.status == right { wrong } else { reply.status }, ..reply }
    }
}

#[derive(Clone, Copy, Debug)]
enum Flaw {
    None,
    LimitOffByOne,
    NoLimit,
    KeepsGoodItems,
    NoDedupe,
    WrongDuplicateCount,
    ForbidsBadToken,
    OldTokenLives,
    StoresNothing,
    NoCollapse,
    CollapsesAtOneSecond,
    ChokesOnNul,
    BadBatchIsAServerError,
    RoundsTimes,
    WantsJsonContentType,
    GarblesFullBatches,
    HangsUpOnNul,
    IgnoresUnknownLists,
}

/// Each flaw, a case that must catch it, and part of what that case must say it saw.
const CATCHES: [(Flaw, &str, &str); 20] = [
    (Flaw::LimitOffByOne, "limit/100", "400"),
    (Flaw::NoLimit, "limit/101", "200"),
    (Flaw::KeepsGoodItems, "bad/atomic", "0 new, 1 dup"),
    (Flaw::NoDedupe, "ingest/dedupe", "1 new, 0 dup"),
    (Flaw::WrongDuplicateCount, "ingest/counts", "\"duplicates\":2"),
    (Flaw::ForbidsBadToken, "auth/bad-token", "403"),
    (Flaw::ForbidsBadToken, "row/401", "100 discarded"),
    (Flaw::OldTokenLives, "admin/rotate", "200"),
    (Flaw::StoresNothing, "ingest/stored", "404"),
    (Flaw::StoresNothing, "row/200", "100 new"),
    (Flaw::NoCollapse, "card/collapse", r#"["A","A","B","A"]"#),
    (Flaw::CollapsesAtOneSecond, "card/one-second", r#"["A"]"#),
    (Flaw::ChokesOnNul, "odd/nul", "500"),
    (Flaw::BadBatchIsAServerError, "row/4xx", "101 stayed"),
    (Flaw::RoundsTimes, "ingest/stored", "05.123Z"),
    (Flaw::WantsJsonContentType, "ingest/content-type", "415"),
    (Flaw::GarblesFullBatches, "ingest/full-batch", "Garbled"),
    (Flaw::GarblesFullBatches, "read/full-page", "Garbled"),
    (Flaw::HangsUpOnNul, "odd/nul", "none, twice"),
    (Flaw::IgnoresUnknownLists, "bad/misspelt-key", "200"),
];

impl Flaw {
    async fn answer(self, call: Call) -> Reply {
        let plays = call.plays();
        match self {
            Self::LimitOffByOne if plays.len() >= 100 => refusal(400),
            Self::NoLimit if plays.len() > 100 => receipt(plays.len()),
            Self::KeepsGoodItems if !plays.is_empty() => {
                let reply = call.pass().await;
                for play in plays.chunks(1) {
                    call.pass_plays(play).await;
                }
                reply
            }
            Self::NoDedupe => call.pass_each_play(|play| play["id"] = json!(Uuid::new_v4())).await,
            Self::WrongDuplicateCount => {
                let reply = call.pass().await;
                Reply { text: reply.text.replace("\"duplicates\":3", "\"duplicates\":2"), ..reply }
            }
            Self::ForbidsBadToken => call.pass_but_turn(401, 403).await,
            Self::OldTokenLives if call.path.ends_with("/rotate") => {
                call.pass_with(json!({"grace_seconds": 3600}).to_string()).await
            }
            Self::StoresNothing if !plays.is_empty() => receipt(plays.len()),
            Self::NoCollapse => {
                call.pass_each_play(|play| play["track_id"] = json!(Uuid::new_v4())).await
            }
            // Shrinking time by a thousandth puts a whole second inside the window.
            Self::CollapsesAtOneSecond => {
                let shrunk =
                    |at: DateTime<Utc>| at - TimeDelta::microseconds(at.timestamp_millis());
                let shrink = |play: &mut Value| play["seen_at"] = json!(shrunk(seen_at(play)));
                call.pass_each_play(shrink).await
            }
            Self::ChokesOnNul if call.body.contains("\\u0000") => refusal(500),
            Self::BadBatchIsAServerError => call.pass_but_turn(400, 500).await,
            Self::RoundsTimes => {
                let round = |play: &mut Value| {
                    let millis = seen_at(play).timestamp_millis();
                    play["seen_at"] = json!(DateTime::from_timestamp_millis(millis));
                };
                call.pass_each_play(round).await
            }
            Self::WantsJsonContentType
                if call.headers.get("content-type").is_some_and(|it| it != "application/json") =>
            {
                refusal(415)
            }
            Self::GarblesFullBatches if plays.len() == 100 => {
                call.pass_each_play(|play| play["title"] = json!("Garbled")).await
            }
            // Unwinding ends the connection's task, and unlike a panic prints nothing.
            Self::HangsUpOnNul if call.body.contains("\\u0000") => resume_unwind(Box::new(())),
            Self::IgnoresUnknownLists if call.body.contains("\"play\"") => receipt(0),
            _ => call.pass().await,
        }
    }

    async fn in_front_of(self, upstream: &Api) -> String {
        let upstream = upstream.clone();
        let relay = async move |method: Method, uri: Uri, mut headers: HeaderMap, body: String| {
            headers.remove("content-length");
            let call = Call { upstream, method, path: uri.to_string(), headers, body };
            let mut reply = self.answer(call).await;
            reply.headers.remove("content-length");
            (StatusCode::from_u16(reply.status).unwrap(), reply.headers, reply.text)
        };
        serve(axum::Router::new().fallback(relay).layer(DefaultBodyLimit::disable())).await
    }
}

fn seen_at(play: &Value) -> DateTime<Utc> {
    play["seen_at"].as_str().unwrap().parse().unwrap()
}

fn refusal(status: u16) -> Reply {
    Reply { status, headers: HeaderMap::new(), text: json!({"error": "no"}).to_string() }
}

fn receipt(count: usize) -> Reply {
    let summary = format!("{count} new, 0 dup");
    let body = json!({"inserted": count, "duplicates": 0, "song_stats": 0, "summary": summary});
    Reply { status: 200, headers: HeaderMap::new(), text: body.to_string() }
}

#[tokio::test]
async fn each_broken_server_fails_its_case() {
    let app = Fixture::start().await;
    let every_case: Vec<_> = CATCHES.iter().flat_map(|(_, case, _)| ["--case", case]).collect();
    judge(&Flaw::None.in_front_of(&app.server.visitor).await, &every_case).await.success();

    for (flaw, case, seen) in CATCHES {
        println!("{flaw:?}");
        let url = flaw.in_front_of(&app.server.visitor).await;
        assert_caught(&judge(&url, &["--case", case, "--format", "json"]).await, case, seen);
    }
}
