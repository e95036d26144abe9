//! Reading a refused body item by item, so that its good items can be replayed.

use serde_json::value::RawValue;

use super::batch::find_plays;
use super::item::WireItem;
use super::refusal::Refusal;
use crate::json::{entries, one_or_many};
use crate::model::{Checked, Play, SongStat};

/// One item of a refused body, as it was sent.
pub struct ReplayItem<'a> {
    pub json: &'a str,
    pub checked: Result<GoodItem, Refusal>,
}

pub enum GoodItem {
    Play(Box<Checked<Play>>),
    SongStat(Checked<SongStat>),
}

type Check = fn((usize, &RawValue)) -> Result<GoodItem, Refusal>;

const CHECK_PLAY: Check = |item| Ok(GoodItem::Play(Box::new(Checked::from_element(item)?)));
const CHECK_STAT: Check = |item| Ok(GoodItem::SongStat(Checked::from_element(item)?));

/// Every item, however many there are. Plays are also found under a misspelt or repeated key, and
/// where the body is a bare list or a lone play.
pub fn replay_items(body: &RawValue) -> Result<impl Iterator<Item = ReplayItem<'_>>, Refusal> {
    let keyed = entries(body.get()).filter(|(_, value)| value.get() != "null");
    let mut lists = keyed
        .filter_map(|(key, value)| match &*key {
            Play::LIST => Some((value, CHECK_PLAY)),
            SongStat::LIST => Some((value, CHECK_STAT)),
            _ => Some((find_plays(value)?, CHECK_PLAY)),
        })
        .fuse();
    let first = lists.next().or_else(|| Some((find_plays(body)?, CHECK_PLAY)));
    let lists = [first.ok_or(Refusal::NoLists)?].into_iter().chain(lists);
    Ok(lists.flat_map(|(list, check)| {
        let items = one_or_many(list).enumerate();
        items.map(move |item| ReplayItem { json: item.1.get(), checked: check(item) })
    }))
}
