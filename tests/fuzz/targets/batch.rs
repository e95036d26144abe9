//! A body that is accepted can be stored, and reads the same when it is sent again or replayed.

#![no_main]

use serde_json::to_string;
use spinslip_fuzz::assert_storable;
use spinslip_fuzz::json::mended;
use spinslip_fuzz::model::Batch;
use spinslip_fuzz::wire::{GoodItem, replay_items};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let batch = match Batch::parse(body) {
        Ok(batch) => batch,
        // The message is stored as text beside the rejected body.
        Err(refusal) => return assert!(!refusal.to_string().contains('\0')),
    };
    batch.plays.iter().for_each(assert_storable);
    batch.song_stats.iter().for_each(assert_storable);

    let written = to_string(&batch).unwrap();
    assert_eq!(to_string(&Batch::parse(written.as_bytes()).unwrap()).unwrap(), written);

    let (text, mut replayed) = (mended(body), Batch::default());
    for item in replay_items(serde_json::from_str(&text).unwrap()).unwrap() {
        match item.checked {
            Ok(GoodItem::Play(play)) => replayed.plays.push(*play),
            Ok(GoodItem::SongStat(stat)) => replayed.song_stats.push(stat),
            Err(_) => {}
        }
    }
    // A replay may find more, under the keys that a request ignores.
    assert!(batch.plays.iter().all(|play| replayed.plays.iter().any(|it| **it == **play)));
    assert_eq!(to_string(&replayed.song_stats).unwrap(), to_string(&batch.song_stats).unwrap());
});
