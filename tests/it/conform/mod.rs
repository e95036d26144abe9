//! The conformance tester passes what is right and catches what is wrong.

mod broken_servers;
mod clients;
mod example_client;
mod guided;
mod lone_function;
mod servers;
mod soak;

use serde_json::Value;

use crate::harness::*;

/// Asserts that the only case run has failed, and for the flaw that it was given.
#[track_caller]
fn assert_caught(run: &Finished, case: &str, seen: &str) {
    assert_eq!(run.status.code(), Some(1), "{case}: {run:?}");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["cases"][0]["outcome"], "fail", "{report}");
    let failure = |part| report["cases"][0]["failure"][part].as_str().unwrap();
    assert!(failure("seen").contains(seen), "{seen} in {report}");
    assert!(failure("rerun").ends_with(&format!("--case {case}")), "{report}");
}

/// The ids of a JSON report's cases that ended in `outcome`.
fn with_outcome<'a>(report: &'a Value, outcome: &str) -> Vec<&'a str> {
    let cases = report["cases"].as_array().unwrap().iter();
    cases
        .filter(|case| case["outcome"] == outcome)
        .map(|case| case["id"].as_str().unwrap())
        .collect()
}

/// Serves until the test ends, and gives the URL.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
