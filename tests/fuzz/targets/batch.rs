//! A body that is accepted can be stored, and reads the same when it is sent again or replayed.

#![no_main]

use serde_json::to_string;
use spinslip_fuzz::assert_storable;
use spinslip_fuzz::wire::Batch;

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
    let (salvaged, skipped) = Batch::salvage(body).unwrap();
    assert_eq!((to_string(&salvaged).unwrap(), skipped), (written, 0));
});
