//! Finding the PDS from a handle, where every answer is a stranger's.

use super::support::*;

const WELL_KNOWN: &str = "listener.test/.well-known/atproto-did";
const OTHER_DID: &str = "did:plc:someoneelsesomeoneelse23";

async fn start() -> (Rig, Internet) {
    let rig = Rig::signed_out().await;
    let internet = Internet::start(&rig.machine, &rig.relay).await;
    (rig, internet)
}

async fn login(rig: &Rig, internet: &Internet, flags: &[&str]) -> Finished {
    Process::run(internet.connect(&mut rig.login_command(&rig.app_password)).args(flags)).await
}

#[tokio::test]
async fn dns_and_the_directory_lead_to_the_pds() {
    let (rig, internet) = start().await;
    internet.set_txt(&["unrelated", &format!("did={}", rig.did)]);
    let signed_in = login(&rig, &internet, &["--plc-url", &rig.plc_url]).await;
    assert!(signed_in.success().contains(&rig.url.replace("127.0.0.1", "localhost")));
    let uri = rig.post("T", &[]).await;

    // The spool is the DID's, at whichever address that is found.
    rig.login(&[]).await.success();
    rig.flush().await.success();
    assert_eq!(rig.published("/uri").await, [uri]);
}

#[tokio::test]
async fn without_dns_the_handles_site_names_the_did() {
    let (rig, internet) = start().await;
    internet.set_page(WELL_KNOWN, 302, "https://moved.test/did");
    internet.set_page("moved.test/did", 200, format!("{}\n", rig.did));
    internet.set_page(
        &format!("plc.test/{}", rig.did),
        200,
        document(&rig.did, HANDLE, "https://pds.test"),
    );
    assert!(login(&rig, &internet, &[]).await.success().contains("at https://pds.test."));
    let mut post = rig.machine.command(&["post", "--artist=A", "--title=T", "--wait"]);
    let posted = Process::run(internet.connect(&mut post)).await;
    assert_eq!(rig.published("/uri").await, [posted.success()]);
}

#[tokio::test]
async fn a_pds_that_answers_for_another_did_is_not_signed_in_to() {
    let (rig, internet) = start().await;
    let did = "did:web:moved.test";
    internet.set_txt(&[&format!("did={did}")]);
    internet.set_page(
        "moved.test/.well-known/did.json",
        200,
        document(did, HANDLE, "https://pds.test"),
    );
    login(&rig, &internet, &[]).await.assert_error("signed in to another account");
    rig.machine.post("T", &[]).await.assert_error("not signed in");
}

#[tokio::test]
async fn no_password_is_sent_on_the_word_of_a_bad_answer() {
    let (rig, internet) = start().await;
    let refused = async |reason| login(&rig, &internet, &[]).await.assert_error(reason);
    refused("cannot find the PDS of listener.test (--pds names it)").await;
    let did = rig.did.as_str();
    let (ours, others) = (format!("did={did}"), format!("did={OTHER_DID}"));
    internet.set_txt(&[&ours, &others]);
    refused("DNS has 2 DIDs").await;
    internet.set_txt(&["did=did:plc:../\u{1b}[2J"]);
    refused("not a did:plc or a did:web").await;
    for target in [&rig.url, &format!("https://{WELL_KNOWN}")] {
        internet.set_page(WELL_KNOWN, 302, target);
        refused("answered HTTP 302").await;
    }

    internet.set_txt(&[&ours]);
    for (text, reason) in [
        ("<html>".to_owned(), "does not describe that DID"),
        (" ".repeat(65_537), "over 64 KiB"),
        (document(OTHER_DID, HANDLE, "https://pds.test").to_string(), "does not describe that DID"),
        (document(did, "moved.test", "https://pds.test").to_string(), "does not claim that handle"),
        (json!({"id": did, "alsoKnownAs": [format!("at://{HANDLE}")]}).to_string(), "names no PDS"),
        (document(did, HANDLE, "http://pds.test").to_string(), "is not https://"),
        (document(did, HANDLE, &rig.url).to_string(), "is not https://"),
    ] {
        internet.set_page(&format!("plc.test/{did}"), 200, text);
        refused(reason).await;
    }
    assert!(rig.relay.calls("createSession").is_empty());
}
