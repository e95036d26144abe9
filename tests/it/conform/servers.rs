//! Our server, and our server behind a proxy that breaks it in one way at a time.

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{assert_caught, serve};
use crate::harness::*;

async fn judge(url: &str, flags: &[&str]) -> Finished {
    let key = jwt(&json!({"role": "service_role", "exp": 4_000_000_000u64}), JWT_SECRET);
    let run = Process::run(
        spinslip(&["conform", "server", "--url", url])
            .args(flags)
            .env("SPINSLIP_ADMIN_TOKEN", &key),
    )
    .await;
    assert!(!run.stdout.contains(&key));
    run
}

#[tokio::test]
async fn our_server_conforms_and_keeps_no_trace() {
    let app = Fixture::start().await;
    let run = judge(&app.server.visitor.base_url, &[]).await;
    assert!(run.success().ends_with("0 failed, 0 warned, 0 skipped, 0 not tested"), "{run:?}");
    assert!(run.stdout.contains("0 stayed and 100 were discarded; the flush went on"));
    assert_eq!(app.database.count("spinslip.accounts").await, 1);
    assert_eq!(app.database.count("spinslip.plays").await, 0);
}

#[tokio::test]
async fn our_server_conforms_over_https() {
    let (database, folder) = (Database::create().await, scratch_dir());
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let [cert, key] = ["cert", "key"].map(|name| format!("{}/{name}", folder.path().display()));
    std::fs::write(&cert, issued.cert.pem()).unwrap();
    std::fs::write(&key, issued.signing_key.serialize_pem()).unwrap();
    let server = Server::on(&database, &["--tls-cert", &cert, "--tls-key", &key]).await;
    let run =
        judge(&format!("https://{}", server.address()), &["--ca-cert", &cert, "--format", "junit"])
            .await;
    let report = roxmltree::Document::parse(run.success()).unwrap();
    assert_eq!(report.root_element().attribute("failures"), Some("0"));
}

#[tokio::test]
async fn an_unreachable_server_is_not_tested() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let run = judge(&format!("http://{}", socket.local_addr().unwrap()), &[]).await;
    assert_eq!(run.status.code(), Some(2));
    assert!(run.stdout.contains("could not test: 0 passed"), "{run:?}");
}

/// Changes the plays on their way in, or answers in the server's place.
type Before = fn(&str, &mut Vec<Value>) -> Option<(u16, Value)>;
/// Changes the status or the body on the way out.
type After = fn(&mut u16, &mut Value);

fn receipt(count: usize) -> Option<(u16, Value)> {
    Some((
        200,
        json!({"inserted": count, "duplicates": 0, "summary": format!("{count} new, 0 dup")}),
    ))
}

fn renew(plays: &mut [Value], field: &str) -> Option<(u16, Value)> {
    plays.iter_mut().for_each(|play| play[field] = json!(Uuid::new_v4()));
    None
}

async fn broken(upstream: Api, before: Before, after: After) -> String {
    let relay = async move |method: Method, uri: Uri, mut headers: HeaderMap, mut body: String| {
        let mut sent: Value = serde_json::from_str(&body).unwrap_or_default();
        let answer = match sent.get_mut("plays").and_then(Value::as_array_mut) {
            Some(plays) => {
                let answer = before(uri.path(), plays);
                body = sent.to_string();
                answer
            }
            None => before(uri.path(), &mut Vec::new()),
        };
        if let Some((status, body)) = answer {
            return (StatusCode::from_u16(status).unwrap(), HeaderMap::new(), body.to_string());
        }
        headers.remove("content-length");
        let mut reply =
            Reply::to(upstream.request(method, &uri.to_string()).headers(headers).body(body)).await;
        if let Ok(mut body) = serde_json::from_str(&reply.text) {
            after(&mut reply.status, &mut body);
            reply.text = body.to_string();
        }
        reply.headers.remove("content-length");
        (StatusCode::from_u16(reply.status).unwrap(), reply.headers, reply.text)
    };
    serve(axum::Router::new().fallback(relay)).await
}

#[tokio::test]
async fn each_broken_server_fails_its_case() {
    let app = Fixture::start().await;
    let requests: [(&str, Before); 9] = [
        ("limit/100", |_, plays| (plays.len() >= 100).then(|| (400, json!({"error": "too many"})))),
        ("limit/101", |_, plays| receipt(plays.len()).filter(|_| plays.len() > 100)),
        ("bad/atomic", |_, plays| {
            plays.retain(|play| play["artist"] != " ");
            None
        }),
        ("ingest/dedupe", |_, plays| renew(plays, "id")),
        ("admin/rotate", |path, _| {
            path.ends_with("/rotate").then(|| (201, json!({"token": "new"})))
        }),
        ("ingest/stored", |_, plays| receipt(plays.len()).filter(|_| !plays.is_empty())),
        ("card/collapse", |_, plays| renew(plays, "track_id")),
        ("odd/nul", |_, plays| {
            json!(plays).to_string().contains("\\u0000").then(|| (500, json!({})))
        }),
        ("card/one-second", |_, plays| {
            // Shrinking time by a thousandth puts a whole second inside the window.
            for play in plays {
                let at: chrono::DateTime<chrono::Utc> = play["seen_at"].as_str()?.parse().ok()?;
                play["seen_at"] =
                    json!(at - chrono::TimeDelta::microseconds(at.timestamp_millis()));
            }
            None
        }),
    ];
    let replies: [(&str, After); 2] = [
        ("auth/bad-token", |status, _| {
            if *status == 401 {
                *status = 403
            }
        }),
        ("ingest/counts", |_, body| {
            if body["duplicates"] == 3 {
                body["duplicates"] = json!(2)
            }
        }),
    ];
    let (pass_in, pass_out): (Before, After) = (|_, _| None, |_, _| {});
    let faithful = broken(app.server.visitor.clone(), pass_in, pass_out).await;
    let flaws = requests
        .map(|(case, it)| (case, it, pass_out))
        .into_iter()
        .chain(replies.map(|(case, it)| (case, pass_in, it)));
    for (case, before, after) in flaws {
        judge(&faithful, &["--case", case]).await.success();
        let url = broken(app.server.visitor.clone(), before, after).await;
        assert_caught(&judge(&url, &["--case", case, "--format", "json"]).await, case);
    }
}
