//! A card's query string is refused, or gives a look that a snippet can spell and that text fits.

#![no_main]

use spinslip_fuzz::card::fit::{fit, width_px};
use spinslip_fuzz::card::look::Look;

fn look_of(query: &str) -> Option<Look> {
    let (top, typed) = (serde_urlencoded::from_str(query), serde_urlencoded::from_str(query));
    Look::of_top(&top.ok()?, &typed.ok()?).ok()
}

libfuzzer_sys::fuzz_target!(|query: &str| {
    let Some(look) = look_of(query) else { return };
    let spelt = look.parameters();
    assert!(spelt.iter().all(|(_, value)| value.chars().all(|it| it.is_ascii_alphanumeric())));
    let again = look_of(&serde_urlencoded::to_string(&spelt).unwrap()).unwrap();
    assert_eq!((again.palette(), again.dark_palette()), (look.palette(), look.dark_palette()));
    assert_eq!(again.height(again.rows()), look.height(look.rows()));

    // The query stands in for a title, which can be any text.
    let room_px = look.width_or_default() / 4;
    let shown = fit(query, 14, room_px);
    assert!(width_px(&shown, 14) <= room_px, "{shown:?} in {room_px}");
});
