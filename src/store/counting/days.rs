//! The listens of each day and of each block of days, by artist, album and track. Any period is
//! added up from these.
//!
//! A column is a list of pairs in postcard's encoding: how much an entity's number is above the one
//! before it, and its listens. Most pairs then take two bytes.

use std::collections::{BTreeMap, HashMap};

use chrono::{Datelike, Days, NaiveDate};
use sqlx::PgConnection;

use crate::catalog::Kind;
use crate::store::AccountId;

/// Longer blocks make long periods quicker to read, and each new play slower to count.
const BLOCK_DAYS: i16 = 64;

/// The entities that each spelling counts towards, by their numbers.
pub type Numbers = HashMap<i64, Box<[(Kind, i32)]>>;

pub struct DayChange {
    pub day: NaiveDate,
    pub spelling: i64,
    pub listens: i32,
}

/// The rows of one length whose first day is from `first` up to, and not including, `end`.
pub struct Rows {
    pub days: i16,
    pub first: NaiveDate,
    pub end: NaiveDate,
}

#[derive(Default)]
struct Counts {
    listens: i32,
    /// For each kind, numbers with listens. A number may come many times.
    by_kind: [Vec<(usize, i32)>; 3],
}

/// The fewest rows that cover the days from `first` up to `end`: days, then blocks, then days.
pub fn covering(first: NaiveDate, end: NaiveDate) -> [Rows; 3] {
    let blocks_first = block_of(first + Days::new(BLOCK_DAYS as u64 - 1)).min(end);
    let blocks_end = block_of(end).max(blocks_first);
    [(1, first, blocks_first), (BLOCK_DAYS, blocks_first, blocks_end), (1, blocks_end, end)]
        .map(|(days, first, end)| Rows { days, first, end })
}

fn block_of(day: NaiveDate) -> NaiveDate {
    day - Days::new(day.num_days_from_ce().rem_euclid(BLOCK_DAYS.into()) as u64)
}

/// The changes must be in the order of their days.
pub async fn apply(
    db: &mut PgConnection,
    account: AccountId,
    changes: &[DayChange],
    numbers: &Numbers,
) -> sqlx::Result<()> {
    for changes in changes.chunk_by(|a, b| block_of(a.day) == block_of(b.day)) {
        let block = (BLOCK_DAYS, block_of(changes[0].day));
        let days = changes.chunk_by(|a, b| a.day == b.day).map(|same| (1, same[0].day));
        let mut rows = take(db, account, days.chain([block])).await?;
        for change in changes {
            for row in [(1, change.day), block] {
                let counts = rows.entry(row).or_default();
                counts.listens += change.listens;
                for &(kind, number) in &numbers[&change.spelling] {
                    counts.by_kind[kind as usize].push((number as usize, change.listens));
                }
            }
        }
        rows.retain(|_, counts| counts.listens > 0);
        put(db, account, rows).await?;
    }
    Ok(())
}

async fn take(
    db: &mut PgConnection,
    account: AccountId,
    rows: impl Iterator<Item = (i16, NaiveDate)>,
) -> sqlx::Result<BTreeMap<(i16, NaiveDate), Counts>> {
    let query = sqlx::query_as::<_, (i16, NaiveDate, i32, Vec<u8>, Vec<u8>, Vec<u8>)>(
        "DELETE FROM spinslip.day_counts WHERE account_id = $1 AND first_day = ANY ($3)
           AND ((days, first_day) IN (SELECT * FROM unnest($2, $3))) IS TRUE
         RETURNING days, first_day, listens, artists, albums, tracks",
    );
    let (lengths, firsts): (Vec<_>, Vec<_>) = rows.unzip();
    let rows = query.bind(account).bind(lengths).bind(firsts).fetch_all(db).await?;
    let unpacked = rows.into_iter().map(|(days, first, listens, artists, albums, tracks)| {
        let mut counts = Counts { listens, ..Counts::default() };
        for (pairs, packed) in counts.by_kind.iter_mut().zip([artists, albums, tracks]) {
            add_packed_counts(&packed, |number, listens| pairs.push((number, listens)))?;
        }
        Ok(((days, first), counts))
    });
    unpacked.collect()
}

async fn put(
    db: &mut PgConnection,
    account: AccountId,
    mut rows: BTreeMap<(i16, NaiveDate), Counts>,
) -> sqlx::Result<()> {
    let [artists, albums, tracks]: [Vec<_>; 3] = Kind::ALL
        .map(|kind| rows.values_mut().map(|it| pack(&mut it.by_kind[kind as usize])).collect());
    let (lengths, firsts): (Vec<i16>, Vec<NaiveDate>) = rows.keys().copied().unzip();
    let query = sqlx::query(
        "INSERT INTO spinslip.day_counts (account_id, days, first_day, listens, artists, albums, tracks)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7)",
    )
    .bind(account)
    .bind(lengths)
    .bind(firsts)
    .bind(rows.values().map(|counts| counts.listens).collect::<Vec<_>>());
    query.bind(artists).bind(albums).bind(tracks).execute(db).await.map(drop)
}

fn pack(counts: &mut [(usize, i32)]) -> Vec<u8> {
    counts.sort_by_key(|(number, _)| *number);
    let (mut pairs, mut previous) = (Vec::<(u32, u32)>::new(), 0);
    for same in counts.chunk_by(|a, b| a.0 == b.0) {
        let (number, listens) = (same[0].0, same.iter().map(|(_, listens)| listens).sum::<i32>());
        if listens > 0 {
            pairs.push(((number - previous) as u32, listens.unsigned_abs()));
            previous = number;
        }
    }
    postcard::to_allocvec(&pairs).expect("numbers can be encoded")
}

/// Tells `add` each number and its listens, from any number of columns laid end to end.
pub fn add_packed_counts(mut packed: &[u8], mut add: impl FnMut(usize, i32)) -> sqlx::Result<()> {
    while !packed.is_empty() {
        let pairs: Vec<(u32, u32)>;
        (pairs, packed) = postcard::take_from_bytes(packed).map_err(sqlx::Error::decode)?;
        let mut number = 0;
        for (step, listens) in pairs {
            number += step as usize;
            add(number, listens.cast_signed());
        }
    }
    Ok(())
}
