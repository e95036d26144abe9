//! Creating, changing and deleting accounts, and keeping them apart.

use reqwest::Method;
use serde_json::{Value, json};

use super::card::{read, within_a_second};
use crate::conform::samples::{id_of, play, stat};
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[NAMES, SETTINGS, APART, DELETE_PLAY, DELETE_ACCOUNT];

const NAMES: Case = Case {
    id: "admin/names",
    claim: "A name is up to 32 lower-case letters, digits and hyphens",
    harm: "an account cannot be made, or its card has no address",
    check: |target| {
        let base = target.throwaway()?;
        let names = [
            (format!("{base:x<32}"), true),
            (format!("{base:x<33}"), false),
            (format!("{base}X"), false),
            (format!("{base}_"), false),
        ];
        for (name, is_good) in names {
            let reply = target.create_account(&name)?;
            if reply.status == 201 {
                target.discard_account(&name);
            }
            if is_good {
                reply.expect_status(201)?;
            } else {
                reply.expect((400..500).contains(&reply.status), "a 4xx")?;
            }
        }
        Ok(())
    },
};

const SETTINGS: Case = Case {
    id: "admin/settings",
    claim: "An account can be given a time zone, made private and made public again",
    harm: "a card stays hidden",
    check: |target| {
        let private = json!({"public": false, "time_zone": "Europe/Oslo"});
        target.manage(Method::PATCH, "", private)?.expect_status(200)?;
        target.send_play(&play())?.after("go private").expect_counts(1, 0)?;
        target.manage(Method::PATCH, "", json!({"public": true}))?.expect_status(200)?;
        within_a_second(|| read(target, "now.json")?.after("go public").expect_status(200))
    },
};

const APART: Case = Case {
    id: "admin/apart",
    claim: "Two accounts share no plays, not even with the same id",
    harm: "one listener reads another's plays, or has theirs taken for duplicates",
    check: |target| {
        let (play, scenario) = (play(), "another account stores a play");
        Target::in_throwaway(&target.session, |neighbour| {
            neighbour.send_play(&play)?.expect_counts(1, 0)?;
            target.read_back(&play)?.after(scenario).expect_status(404)?;
            target.send_play(&play)?.after(scenario).expect_counts(1, 0)
        })?
    },
};

const DELETE_PLAY: Case = Case {
    id: "admin/delete-play",
    claim: "A deleted play stays deleted, and counts as a duplicate",
    harm: "a resend brings a deleted play back",
    check: |target| {
        target.throwaway()?;
        let (play, scenario) = (play(), "store a play, and delete it");
        target.send_play(&play)?.expect_counts(1, 0)?;
        let path = format!("/plays/{}", id_of(&play));
        target.manage(Method::DELETE, path, Value::Null)?.expect_status(204)?;
        target.send_play(&play)?.after(scenario).expect_counts(0, 1)?;
        target.read_back(&play)?.after(scenario).expect_status(404)
    },
};

const DELETE_ACCOUNT: Case = Case {
    id: "admin/delete-account",
    claim: "An account is deleted with all its data",
    harm: "whoever takes the name next inherits a history",
    check: |target| {
        let name = target.throwaway()?;
        target.ingest(json!({"plays": [play()], "song_stats": [stat()]}))?.expect_status(200)?;
        target.manage(Method::DELETE, "", Value::Null)?.expect_status(204)?;
        target.create_account(name)?.after("delete the account").expect_status(201)?;

        let scenario = "delete the account, and create one of the same name";
        target.send_play(&play())?.after(scenario).expect_error(401)?;
        let (_, recreated) = target.new_token()?;
        for list in ["plays", "song_stats"] {
            recreated
                .get(format_args!("/v1/{list}"))?
                .after(scenario)
                .expect_fields(&json!({list: []}))?;
        }
        Ok(())
    },
};
