//! The usage window and its seal.

use super::support::*;

const UNTIL: &str = "--usage-until=2099-01-01T02:00:00+02:00";

#[tokio::test]
async fn a_window_is_sealed_on_disk_before_the_first_attempt_and_only_then() {
    let rig = Rig::start().await;
    let uri = rig.post("T", &[UNTIL]).await;
    let on_disk =
        || read_body(&rig.machine.entry_files("queue")[0])["record"]["content"]["value"].take();
    assert_eq!(on_disk().get("usage"), None);

    rig.relay.script("createRecord", [Mishap::Hold]);
    let flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    rig.relay.until_calls("createRecord", 1).await;
    let sealed = on_disk();
    assert_eq!(sealed["usage"], json!({"until": "2099-01-01T00:00:00Z"}));
    drop(flush);

    rig.flush().await.success();
    let sent: Vec<_> = rig
        .relay
        .calls("createRecord")
        .into_iter()
        .map(|mut it| it.body["record"].take())
        .collect();
    assert_eq!(sent, [sealed.clone(), sealed.clone()]);
    assert_eq!(rig.record_at(&uri).await, sealed);
}

#[tokio::test]
async fn a_usage_that_was_given_is_sent_as_it_is() {
    let rig = Rig::start().await;
    let flagged = rig.post("T", &[UNTIL, r#"--usage={"plays":3}"#, "--wait"]).await;
    let record = json!({"usage": {"plays": 3}});
    let within = rig.post_record(NOTES, &record, &[UNTIL, "--wait"]).await;
    for uri in [&flagged, within.success()] {
        assert_eq!(rig.record_at(uri).await["usage"], record["usage"]);
    }
    rig.post_record(NOTES, &record, &["--usage={}"]).await.assert_error("a usage already");
    rig.machine.post("T", &["--usage=[]"]).await.assert_error("a JSON object");
    rig.machine.post("T", &[r#"--usage={"share":0.5}"#]).await.assert_error("integers");
}
