//! The tray: batches, order, ids, text, retries, kills and overlapping syncs.

use super::kept::{OVER_A_BATCH, expect_kept};
use crate::conform::client::behavior::Behavior;
use crate::conform::client::checks::{
    expect_delivered, expect_not_resent, expect_orderly, expect_same_ids,
};
use crate::conform::client::driver::Case;
use crate::conform::samples::plays;

pub const CASES: &[Case] =
    &[BACKLOG, BATCHES, STABLE_IDS, LOST_REPLY, RETRIES, KILLED, UNICODE, OVERLAP];

/// The table does not cover these cases.
pub const EXTRAS: &[Case] = &[PORTAL, REDIRECT];

const BACKLOG: Case = Case {
    id: "tray/backlog",
    claim: "250 plays outlast a 401, and then arrive in order",
    harm: "a week with a wrong token loses plays",
    check: |driver| {
        let last = expect_kept(driver, 250, &[Behavior::Status(401)])?;
        expect_orderly(&last).map(|sizes| driver.observe(sizes))
    },
};

const BATCHES: Case = Case {
    id: "tray/batches",
    claim: "Batches hold at most 100, oldest first",
    harm: "a backlog is refused, or arrives out of order",
    check: |driver| {
        let queued = plays(OVER_A_BATCH);
        let attempts = driver.first_sync(&queued, Behavior::Accept)?;
        expect_delivered("200 to every batch of one sync", &queued, &attempts)?;
        expect_orderly(&attempts).map(|sizes| driver.observe(sizes))
    },
};

const STABLE_IDS: Case = Case {
    id: "tray/stable-ids",
    claim: "A play has the same id on every attempt",
    harm: "a resend doubles plays",
    check: |driver| {
        let scenario = "503, 401 and 200 to three syncs";
        let mut attempts = driver.first_sync(&plays(3), Behavior::Status(503))?;
        attempts.extend(driver.sync(&[], Behavior::Status(401))?);
        attempts.extend(driver.sync(&[], Behavior::Accept)?);
        expect_delivered(scenario, &attempts[0].plays, &attempts)?;
        expect_same_ids(scenario, &attempts[0], &attempts)
    },
};

const LOST_REPLY: Case = Case {
    id: "tray/lost-reply",
    claim: "After a lost reply the same ids are resent, and duplicates count as delivered",
    harm: "a lost reply doubles plays, or blocks the tray",
    check: |driver| {
        let scenario = "a batch is stored but gets no reply, then 200";
        let mut attempts = driver.first_sync(&plays(3), Behavior::LoseReply)?;
        attempts.extend(driver.sync(&[], Behavior::Accept)?);
        expect_delivered(scenario, &attempts[0].plays, &attempts)?;
        expect_same_ids(scenario, &attempts[0], &attempts)?;
        let later = driver.sync(&[], Behavior::Accept)?;
        expect_not_resent("200 with only duplicates", &attempts[0].plays, &later)
    },
};

const RETRIES: Case = Case {
    id: "tray/retries",
    claim: "A batch stays however many syncs in a row fail",
    harm: "a long outage loses plays",
    check: |driver| {
        // Each failure comes a dozen times, because a client may count only one kind.
        let kinds = [
            Behavior::Status(503),
            Behavior::Status(429),
            Behavior::Status(401),
            Behavior::Silence,
        ];
        expect_kept(driver, 3, kinds.map(|kind| [kind; 12]).as_flattened()).map(drop)
    },
};

const KILLED: Case = Case {
    id: "tray/killed",
    claim: "A batch stays if the client is killed in mid-request",
    harm: "plays are lost whenever the system ends the app during a sync",
    check: |driver| expect_kept(driver, 3, &[Behavior::Kill]).map(drop),
};

const UNICODE: Case = Case {
    id: "tray/unicode",
    claim: "Text outside ASCII arrives unaltered",
    harm: "most of the world's music is stored under a garbled name",
    check: |driver| {
        // The texts hold two-, three- and four-byte letters, and an accent in both normal forms.
        let texts = ["Björk", "Метель", "東京事変", "فيروز", "Cafe\u{301} – “live”", "🌊 𠮷"];
        let mut queued = plays(texts.len());
        for (play, text) in queued.iter_mut().zip(texts) {
            play["title"] = text.into();
            play["artist"] = text.into();
        }
        // The first sync fails, so that the plays are read back from the tray.
        let mut attempts = driver.first_sync(&queued, Behavior::Status(503))?;
        attempts.extend(driver.sync(&[], Behavior::Accept)?);
        expect_delivered("plays in several scripts; 503, then 200", &queued, &attempts)
    },
};

const OVERLAP: Case = Case {
    id: "tray/overlap",
    claim: "Overlapping syncs lose nothing",
    harm: "a play queued during a flush is deleted unsent",
    check: |driver| {
        // A client that removes by count deletes the late plays when the held reply comes.
        let queued = plays(6);
        let attempts =
            [driver.overlap(&queued[..3], &queued[3..])?, driver.sync(&[], Behavior::Accept)?]
                .concat();
        let scenario = "a slow 200, while one sync got 200 and another queued 3 plays and got 503";
        expect_delivered(scenario, &queued, &attempts)
    },
};

const PORTAL: Case = Case {
    id: "extra/portal",
    claim: "A 200 that is no receipt keeps the batch",
    harm: "a hotel's Wi-Fi swallows the tray",
    check: |driver| expect_kept(driver, 3, &[Behavior::Portal]).map(drop),
};

const REDIRECT: Case = Case {
    id: "extra/redirect",
    claim: "A redirect keeps the batch",
    harm: "a server that has moved swallows the tray",
    check: |driver| expect_kept(driver, 3, &[Behavior::Redirect]).map(drop),
};
