//! Stalled and cut requests never get a status that discards a batch.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_connection_that_stalls_before_its_body_is_closed_unanswered() {
    let app = Fixture::with_flags(&["--stall-timeout", "1"]).await;
    let silent = RawRequest::open(&app.server, "").await;
    let half_a_head = RawRequest::open(&app.server, "POST /v1/ingest HTTP/1.1\r\nHost: te").await;
    let mut cut_head = RawRequest::open(&app.server, "POST /v1/ingest HTTP/1.1\r\nHost: te").await;
    cut_head.stop_sending().await;
    for request in [silent, half_a_head, cut_head] {
        assert_eq!(request.status().await, None);
    }
}

#[tokio::test]
async fn an_upload_that_stalls_or_is_cut_gets_503_and_is_not_kept() {
    let app = Fixture::with_flags(&["--stall-timeout", "1"]).await;
    for (headers, start) in
        [("Content-Length: 500", "{\"plays\":["), ("Transfer-Encoding: chunked", "5\r\n{\"p")]
    {
        for cut in [false, true] {
            let mut request = RawRequest::ingest(&app.server, &app.token, headers).await;
            request.send(start.as_bytes()).await;
            if cut {
                request.stop_sending().await;
            }
            assert_eq!(request.status().await, Some(503), "{headers}, cut: {cut}");
        }
    }
    assert!(app.rejected().await.is_empty());
}

#[tokio::test]
async fn a_stray_character_in_the_token_or_url_gets_401() {
    let app = Fixture::start().await;
    let many_headers = "X-Padding: 1\r\n".repeat(200) + "Content-Length: 0";
    for request in [
        RawRequest::ingest(&app.server, &format!("{}\r", app.token), "Content-Length: 0").await,
        RawRequest::ingest(&app.server, &app.token, &many_headers).await,
        RawRequest::open(&app.server, "POST /v1/ingest  HTTP/1.1\r\n\r\n").await,
    ] {
        assert_eq!(request.status().await, Some(401));
    }
}

#[tokio::test]
async fn a_signal_lets_the_request_in_flight_finish() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let mut app = Fixture::start().await;
        let body = json!({"plays": plays(0..100)}).to_string();
        let mut request =
            RawRequest::ingest_awaiting_body(&app.server, &app.token, body.len()).await;

        app.server.process.signal(signal);
        until("it stops listening", async || {
            std::net::TcpStream::connect(app.server.address()).is_err()
        })
        .await;
        request.send(body.as_bytes()).await;
        assert_eq!(request.status().await, Some(200));
        assert!(app.server.process.wait().await.success());
        assert_eq!(app.database.count("spinslip.plays").await, 100);
    }
}

#[tokio::test]
async fn https_is_served_from_a_certificate_and_its_key() {
    let app = Fixture::start().await;
    let folder = scratch_dir();
    let write = |name: &str, pem: String| {
        let path = folder.path().join(name);
        std::fs::write(&path, pem).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let certificate = write("cert.pem", issued.cert.pem());
    let key = write("key.pem", issued.signing_key.serialize_pem());
    let other_key = write("other.pem", rcgen::KeyPair::generate().unwrap().serialize_pem());

    let server = Server::on(&app.database, &["--tls-cert", &certificate, "--tls-key", &key]).await;
    let trusted = reqwest::Certificate::from_der(issued.cert.der()).unwrap();
    let https = Api::new(
        format!("https://{}", server.address()),
        Api::client_builder().tls_certs_only([trusted]),
    );
    assert_eq!(https.with_token(&app.token).send_plays(&[play(1)]).await.summary(), "1 new, 0 dup");
    assert!(server.process.stdout().contains(&format!("{}/v1/ingest", https.base_url)));

    app.run(&["serve", "--tls-cert", &certificate, "--tls-key", &other_key])
        .await
        .assert_error("do not make a pair");
    app.run(&["serve", "--tls-cert", &key, "--tls-key", &key])
        .await
        .assert_error("cannot read a PEM certificate");
}
