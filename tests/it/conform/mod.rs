//! The conformance tester passes what is right and catches what is wrong.

mod clients;
mod servers;
mod soak;

use serde_json::Value;

use crate::harness::*;

/// Asserts that the only case run has failed, and says why.
#[track_caller]
fn assert_caught(run: &Finished, case: &str) {
    assert_eq!(run.status.code(), Some(1), "{case}: {run:?}");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["cases"][0]["outcome"], "fail", "{report}");
    let rerun = report["cases"][0]["failure"]["rerun"].as_str().unwrap();
    assert!(rerun.ends_with(&format!("--case {case}")), "{rerun}");
}

/// Serves until the test ends, and gives the URL.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
