//! A crash, an I/O error and a full disk at each change that publishing makes to the disk.

use super::support::*;
use crate::client::faults::{KINDS, with_fault};

#[tokio::test]
async fn a_flush_stopped_anywhere_uses_no_unsaved_token_and_publishes_once() {
    let rig = Rig::start().await;
    let mut uris = Vec::new();
    for kind in KINDS {
        for at in 0.. {
            let pace = "--spool-pace=1000";
            uris.push(rig.post("T", &[pace, "--usage-until=2099-01-01T00:00:00Z"]).await);
            rig.expire_access_token();
            let (expired, earlier) =
                (rig.saved_token("access"), rig.relay.calls("createRecord").len());
            let stopped =
                with_fault(&rig.machine, rig.machine.command(&["flush", pace]), kind, at).await;
            let saved = [Some(expired), Some(rig.saved_token("access"))];
            for write in &rig.relay.calls("createRecord")[earlier..] {
                assert!(saved.contains(&write.token), "{kind} {at}");
            }
            rig.flush().await.success();
            assert_eq!(rig.machine.counts(), [0; 4], "{kind} {at}");
            if stopped.is_none() {
                assert!(at > 15);
                break;
            }
        }
    }
    assert_eq!(rig.published("/uri").await, uris);
}

#[tokio::test]
async fn a_sync_stopped_anywhere_publishes_each_play_once_and_in_order() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(["before"]), &[UNPACED]).await.success();
    for at in 0.. {
        let file = rig.machine.file(feed(titles(2 * at..2 * at + 2).iter().rev()).to_string());
        let sync = || rig.machine.command(&["sync", UNPACED, "--feed", &file]);
        let stopped = with_fault(&rig.machine, sync(), "crash", at).await;
        rig.flush().await.success();
        Process::run(&mut sync()).await.success();
        assert_eq!(rig.published_titles().await, titles(0..2 * at + 2));
        if stopped.is_none() {
            assert!(at > 15);
            break;
        }
    }
}
