//! Whatever the spool takes in comes back from its file the same, and a damaged file is an error.

#![no_main]

use std::io::Write;

use serde_json::to_string;
use spinslip_fuzz::client::atproto::{Content, Nsid, RepoRecord, Tid};
use spinslip_fuzz::client::entry::Entry;
use spinslip_fuzz::client::stored::{encode, load};
use spinslip_fuzz::model::{Checked, Play};
use spinslip_fuzz::services::teal::PLAY_COLLECTION;

fn entry_in(bytes: &[u8]) -> Option<Entry> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    load(file.path()).ok()?
}

/// The JSON as a play for either destination, and as a record of either kind.
fn entries(json: &[u8]) -> impl Iterator<Item = Entry> {
    let play = serde_json::from_slice::<Checked<Play>>(json).ok();
    let collection = |name: &str| Nsid::try_from(name.to_owned()).unwrap();
    let as_record = |name| Content::new(collection(name), serde_json::from_slice(json).ok()?).ok();
    let contents = [
        play.clone().and_then(|play| Content::of_play(collection(PLAY_COLLECTION), play).ok()),
        as_record(PLAY_COLLECTION),
        as_record("com.example.note"),
    ];
    let record = |content| Entry::Record(RepoRecord { key: Tid::new(1, 1), content });
    contents.into_iter().flatten().map(record).chain(play.map(|play| Entry::Play(play.into())))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for entry in entries(bytes).chain(entry_in(bytes)) {
        let (file, written) = (encode(&entry).unwrap(), to_string(&entry).unwrap());
        let loaded = entry_in(&file).unwrap();
        assert_eq!(to_string(&loaded).unwrap(), written);
        assert_eq!((loaded.key(), loaded.to_string()), (entry.key(), entry.to_string()));

        let mut flipped = file;
        let place = bytes.iter().map(|byte| usize::from(*byte)).sum::<usize>() % flipped.len();
        flipped[place] ^= 1 << (bytes.len() % 8);
        assert!(entry_in(&flipped).is_none_or(|it| to_string(&it).unwrap() == written));
    }
});
