//! Whatever a replay finds in a body, as a native item or as a ListenBrainz listen, can be stored.

#![no_main]

use spinslip_fuzz::assert_storable;
use spinslip_fuzz::json::{Fields, mended};
use spinslip_fuzz::services::listenbrainz::read_listen;
use spinslip_fuzz::wire::{GoodItem, replay_items};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let text = mended(body);
    let Ok(body) = serde_json::from_str(&text) else { return };
    for item in replay_items(body).into_iter().flatten() {
        match item.checked {
            Ok(GoodItem::Play(play)) => assert_storable(&play),
            Ok(GoodItem::SongStat(stat)) => assert_storable(&stat),
            Err(refusal) => assert!(!refusal.to_string().contains('\0')),
        }
    }
    if let Ok(play) = read_listen(&Fields::of(body).unwrap_or_default()).check() {
        assert_storable(&play);
    }
});
