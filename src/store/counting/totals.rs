//! What the changed placements add to and take from the totals, gathered so that each artist,
//! album and track is written seldom.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::Datelike;
use sqlx::PgConnection;

use super::days::{self, DayChange};
use super::entities::{Entities, ListenChange};
use super::placements::StoredPlacement;
use super::spellings;
use super::sums::SPELLING_YEARS;
use crate::catalog::Names;
use crate::store::AccountId;
use crate::store::accounts::groups_editions;

const MAX_BYTES: usize = 20 << 20;

/// Names take far more room than counts, so they are stored early and read back for the write.
const MAX_NAME_BYTES: usize = 2 << 20;

const SPELLINGS_AT_ONCE: usize = 2000;

/// Statistics that were taken while the table was empty make all its indexes look alike, and with the
/// wrong one each look-up reads every row. So they are taken again as the rows double.
const ANALYZE_ENTITIES: &str = "SET LOCAL default_statistics_target = 10;
    ANALYZE (SKIP_LOCKED) spinslip.entities (account_id, id)";

pub struct Totals {
    account: AccountId,
    spellings: HashMap<i64, SpellingChange>,
    days: Vec<DayChange>,
    bytes: usize,
    /// The names of the spellings that have lately gained their first play here.
    names: HashMap<i64, Arc<Names>>,
    name_bytes: usize,
}

#[derive(Default)]
struct SpellingChange {
    /// Only a spelling that has gained a play has it.
    artist_key: Option<i64>,
    has_lost_a_play: bool,
    listens: ListenChange,
}

impl Totals {
    pub fn new(account: AccountId) -> Self {
        let (spellings, days, bytes, names, name_bytes) = Default::default();
        Self { account, spellings, days, bytes, names, name_bytes }
    }

    pub fn add(&mut self, row: &StoredPlacement, names: Arc<Names>) {
        if self.change(row, 1).artist_key.replace(names.artist_key()).is_none() {
            self.name_bytes += size_of::<Names>() + names.text_bytes();
            self.names.insert(row.spelling, names);
        }
    }

    pub fn remove(&mut self, row: &StoredPlacement) {
        self.change(row, -1).has_lost_a_play = true;
    }

    fn change(&mut self, row: &StoredPlacement, listens: i32) -> &mut SpellingChange {
        let change = self.spellings.entry(row.spelling).or_insert_with(|| {
            self.bytes += 2 * size_of::<SpellingChange>();
            SpellingChange::default()
        });
        if row.is_listen {
            change.listens += ListenChange::at(row.seen_at, listens);
            self.days.push(DayChange {
                day: row.seen_at.date_naive(),
                spelling: row.spelling,
                listens,
            });
            self.bytes += size_of::<DayChange>();
        }
        change
    }

    /// Writes as much as it must to stay within its memory.
    pub async fn write_if_full(&mut self, db: &mut PgConnection) -> sqlx::Result<()> {
        if self.bytes > MAX_BYTES {
            return self.write(db).await;
        }
        if self.name_bytes > MAX_NAME_BYTES {
            self.name_bytes = 0;
            let wanted = self.names.drain().map(|(key, names)| (key, Some(names))).collect();
            let found = spellings::find(db, self.account, wanted).await?;
            let group_editions = groups_editions(db, self.account).await?;
            let mentions: Vec<_> =
                found.iter().map(|it| it.names.mentions(group_editions)).collect();
            spellings::add(db, self.account, found.iter().zip(&mentions)).await?;
        }
        Ok(())
    }

    pub async fn write(&mut self, db: &mut PgConnection) -> sqlx::Result<()> {
        let Self { account, spellings: changes, mut days, mut names, .. } =
            std::mem::replace(self, Self::new(self.account));
        if changes.is_empty() {
            return Ok(());
        }
        let group_editions = groups_editions(db, account).await?;
        let mut changes = Vec::from_iter(changes);
        // An artist's spellings then come together, and its rows are written once.
        changes.sort_unstable_by_key(|(_, change)| change.artist_key);

        let (mut entities, mut numbers) = (Entities::new(account), HashMap::new());
        for (done, changes) in changes.chunks(SPELLINGS_AT_ONCE).enumerate() {
            if done.is_power_of_two() {
                sqlx::raw_sql(ANALYZE_ENTITIES).execute(&mut *db).await?;
            }
            let wanted = changes.iter().map(|(key, _)| (*key, names.remove(key)));
            let stored = spellings::find(db, account, wanted.collect()).await?;
            let mentions: Vec<_> =
                stored.iter().map(|it| it.names.mentions(group_editions)).collect();
            spellings::add(db, account, stored.iter().zip(&mentions)).await?;

            let counted = || {
                let all = changes.iter().zip(&mentions);
                all.filter(|((_, change), _)| change.listens != ListenChange::default())
            };
            let each = counted().flat_map(|((_, change), mentions)| {
                mentions.iter().map(|mention| (mention, change.listens))
            });
            let number_of = entities.apply(db, each.collect()).await?;
            numbers.extend(counted().map(|((key, _), mentions)| {
                (*key, mentions.iter().map(|it| (it.kind, number_of[&it.id])).collect())
            }));

            let lost = changes.iter().filter(|(_, change)| change.has_lost_a_play);
            spellings::remove_unused(db, account, lost.map(|(key, _)| *key).collect()).await?;
        }
        days.sort_unstable_by_key(|change| change.day);
        for year in days.chunk_by(|a, b| a.day.year() == b.day.year()) {
            let changes =
                year.iter().map(|change| (change.spelling, change.day.year(), change.listens));
            SPELLING_YEARS.add(db, account, changes.collect()).await?;
        }
        days::apply(db, account, &days, &numbers).await
    }
}
