//! Each day's listens by artist, album and track, from which any period is added up.
//!
//! A column is a list of pairs in postcard's encoding: how much an entity's number is above the one
//! before it, and its listens. Most pairs then take two bytes.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use sqlx::PgConnection;

use crate::catalog::Kind;
use crate::store::AccountId;

const DAYS_AT_ONCE: usize = 128;

pub struct DayChange {
    pub day: NaiveDate,
    pub spelling: i64,
    pub listens: i32,
}

#[derive(Default)]
struct DayCounts {
    listens: i32,
    /// For each kind, the listens by entity number.
    by_kind: [BTreeMap<usize, i32>; 3],
}

/// `numbers` has the entities that each spelling counts towards.
pub async fn apply(
    db: &mut PgConnection,
    account: AccountId,
    mut changes: Vec<DayChange>,
    numbers: &HashMap<i64, Box<[(Kind, i32)]>>,
) -> sqlx::Result<()> {
    changes.sort_unstable_by_key(|change| change.day);
    let by_day: Vec<_> = changes.chunk_by(|a, b| a.day == b.day).collect();
    for by_day in by_day.chunks(DAYS_AT_ONCE) {
        let mut days = take(db, account, by_day.iter().map(|it| it[0].day).collect()).await?;
        for change in by_day.iter().copied().flatten() {
            let day = days.entry(change.day).or_default();
            day.listens += change.listens;
            for &(kind, number) in &numbers[&change.spelling] {
                *day.by_kind[kind as usize].entry(number as usize).or_default() += change.listens;
            }
        }
        days.retain(|_, day| day.listens > 0);
        let packed =
            |kind: Kind| days.values().map(|it| pack(&it.by_kind[kind as usize])).collect();
        let [artists, albums, tracks]: [Vec<_>; 3] = Kind::ALL.map(packed);
        let query = sqlx::query(
            "INSERT INTO spinslip.day_counts (account_id, day, listens, artists, albums, tracks)
             SELECT $1, * FROM unnest($2, $3, $4, $5, $6)",
        );
        let (dates, listens): (Vec<NaiveDate>, Vec<i32>) =
            days.iter().map(|(day, it)| (*day, it.listens)).unzip();
        let query = query.bind(account).bind(dates).bind(listens);
        query.bind(artists).bind(albums).bind(tracks).execute(&mut *db).await?;
    }
    Ok(())
}

async fn take(
    db: &mut PgConnection,
    account: AccountId,
    days: Vec<NaiveDate>,
) -> sqlx::Result<BTreeMap<NaiveDate, DayCounts>> {
    let query = sqlx::query_as::<_, (NaiveDate, i32, Vec<u8>, Vec<u8>, Vec<u8>)>(
        "DELETE FROM spinslip.day_counts WHERE account_id = $1 AND day = ANY ($2)
         RETURNING day, listens, artists, albums, tracks",
    );
    let rows = query.bind(account).bind(days).fetch_all(db).await?;
    let days = rows.into_iter().map(|(day, listens, artists, albums, tracks)| {
        let mut counts = DayCounts { listens, ..DayCounts::default() };
        for (by_number, packed) in counts.by_kind.iter_mut().zip([artists, albums, tracks]) {
            add_packed_counts(&packed, |number, listens| _ = by_number.insert(number, listens))?;
        }
        Ok((day, counts))
    });
    days.collect()
}

fn pack(counts: &BTreeMap<usize, i32>) -> Vec<u8> {
    let counted = counts.iter().filter(|(_, listens)| **listens > 0);
    let pairs = counted.scan(0, |previous, (number, listens)| {
        Some(((number - std::mem::replace(previous, *number)) as u32, listens.unsigned_abs()))
    });
    postcard::to_allocvec(&pairs.collect::<Vec<_>>()).expect("numbers can be encoded")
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
