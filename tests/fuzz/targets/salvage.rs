//! A replay stores exactly the items that the rejected batch's page shows as good.

#![no_main]

use spinslip_fuzz::assert_storable;
use spinslip_fuzz::wire::Batch;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let mended = Batch::mended(body);
    let (good, bad): (Vec<_>, Vec<_>) = Batch::inspect(&mended).partition(|it| it.fault.is_none());
    let (batch, skipped) = Batch::salvage(body).unwrap_or_default();
    batch.plays.iter().for_each(assert_storable);
    batch.song_stats.iter().for_each(assert_storable);
    assert_eq!(batch.plays.len() + batch.song_stats.len(), good.len());
    assert!(skipped >= bad.len());
});
