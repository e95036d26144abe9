//! Getting what can be had out of a body that was refused.

use serde_json::value::RawValue;

use super::batch::{Lists, check_element, elements};
use super::{Batch, Play, Refusal, SongStat};
use crate::model::{Checked, Item};

/// One item of a refused body, as it was sent.
pub struct ItemReport<'a> {
    pub json: &'a str,
    pub fault: Option<Refusal>,
}

impl Batch {
    /// The body as text, without what lets one item stop the parser for all: bytes that
    /// are not UTF-8, a byte-order mark, and control characters left unescaped in a string.
    pub fn mended(body: &[u8]) -> String {
        String::from_utf8_lossy(body).trim_start_matches('\u{feff}').replace(|c| c < ' ', " ")
    }

    /// Reads the good items, however many, and counts the others.
    pub fn salvage(body: &[u8]) -> Result<(Self, usize), Refusal> {
        let text = Self::mended(body);
        let lists = Lists::parse(&text)?;
        let (plays, bad_plays) = good_items(lists.plays);
        let (song_stats, bad_stats) = good_items(lists.song_stats);
        Ok((Self { plays, song_stats }, bad_plays + bad_stats))
    }

    /// Each item of a mended body with what is wrong with it; none if no list can be read.
    pub fn inspect(text: &str) -> impl Iterator<Item = ItemReport<'_>> {
        let lists = Lists::parse(text).into_iter();
        lists.flat_map(|lists| {
            reports::<Play>(lists.plays).chain(reports::<SongStat>(lists.song_stats))
        })
    }
}

fn good_items<T: Item>(list: Option<&RawValue>) -> (Vec<Checked<T>>, usize) {
    let Ok(elements) = elements::<T>(list) else { return (Vec::new(), 1) };
    let sent = elements.len();
    let good: Vec<_> = elements.into_iter().enumerate().flat_map(check_element).collect();
    let skipped = sent - good.len();
    (good, skipped)
}

fn reports<T: Item>(list: Option<&RawValue>) -> impl Iterator<Item = ItemReport<'_>> {
    let elements = elements::<T>(list).unwrap_or_default().into_iter().enumerate();
    elements.map(|element| ItemReport {
        json: element.1.get(),
        fault: check_element::<T>(element).err(),
    })
}
