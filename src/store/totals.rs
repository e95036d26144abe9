//! Keeping the totals of all time. A write only marks its days; the next reader counts those again.

use std::collections::HashMap;

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use sqlx::{Connection, PgConnection, Row};
use utoipa::ToSchema;

use super::collapse::visible_plays_in_span;
use super::pools::Work;
use super::{AccountId, Store};
use crate::model::fold;

/// One transaction counts this many days, which bounds the memory, and what an interruption wastes.
const DAYS_AT_ONCE: usize = 366;

// The numbers are stored with the totals.
#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TopKind {
    Artists = 0,
    Albums = 1,
    Tracks = 2,
}

/// An artist, album or track, as some plays spell it.
struct Spelling<'a> {
    kind: TopKind,
    name: &'a str,
    artist: Option<&'a str>,
}

impl Spelling<'_> {
    /// Keys are stored, so a change here needs a migration that has every day counted afresh.
    fn key(&self) -> i64 {
        let digest = Sha256::new()
            .chain_update([self.kind as u8])
            .chain_update(self.name)
            .chain_update([0])
            .chain_update(self.artist.unwrap_or_default())
            .finalize();
        i64::from_be_bytes(std::array::from_fn(|index| digest[index]))
    }

    fn folded_key(&self) -> i64 {
        let (name, artist) = (fold(self.name), self.artist.map(fold));
        Spelling { kind: self.kind, name: &name, artist: artist.as_deref() }.key()
    }
}

/// What is to be added to one total.
#[derive(Default)]
struct Delta {
    plays: i64,
    /// This and the fields below stay empty for a pure decrement, since its row already exists.
    folded_key: i64,
    kind: i16,
    name: String,
    artist: Option<String>,
}

type Deltas = HashMap<i64, Delta>;

#[derive(Default)]
struct DayCount {
    plays: i32,
    by_key: HashMap<i64, i32>,
}

impl Store {
    /// Brings the totals up to date with all committed writes. Returns false on failure, as on a
    /// read-only database, so that the caller can count from the plays instead.
    pub(super) async fn update_totals(&self, account: AccountId) -> bool {
        let marked = sqlx::query_scalar(
            "SELECT DISTINCT day FROM spinslip.changed_days WHERE account_id = $1 ORDER BY day",
        )
        .bind(account);
        let updated = async {
            let days: Vec<NaiveDate> = self.read(async |db| marked.fetch_all(db).await).await?;
            for days in days.chunks(DAYS_AT_ONCE) {
                self.background(async |db| count_again(db, account, days).await).await?;
            }
            super::Result::<()>::Ok(())
        };
        self.totals_mutex
            .hold(account, Work::Background.time_limit(), updated)
            .await
            .inspect_err(|error| tracing::warn!(%error, "cannot update the totals"))
            .is_ok()
    }
}

/// Recounts the days without blocking ingest. A batch that commits meanwhile marks its days again,
/// so the next recount includes it.
async fn count_again(
    db: &mut PgConnection,
    account: AccountId,
    days: &[NaiveDate],
) -> sqlx::Result<()> {
    let mut transaction = db.begin().await?;
    sqlx::query("SELECT FROM spinslip.accounts WHERE id = $1 FOR NO KEY UPDATE")
        .bind(account)
        .execute(&mut *transaction)
        .await?;
    let (days, mut changes) = subtract_old_counts(&mut transaction, account, days).await?;
    if !days.is_empty() {
        let counts = count(&mut transaction, account, &days, &mut changes).await?;
        keep_days(&mut transaction, account, counts).await?;
        apply(&mut transaction, account, changes).await?;
    }
    transaction.commit().await
}

/// The days that are still marked, and the changes that take their old counts out of the totals.
async fn subtract_old_counts(
    db: &mut PgConnection,
    account: AccountId,
    days: &[NaiveDate],
) -> sqlx::Result<(Vec<NaiveDate>, Deltas)> {
    let query = sqlx::query_as::<_, (NaiveDate, Vec<i64>, Vec<i32>)>(
        "WITH marks AS (
             DELETE FROM spinslip.changed_days WHERE account_id = $1 AND day = ANY ($2) RETURNING day
         ),
         counted AS (
             DELETE FROM spinslip.counted_days
             WHERE account_id = $1 AND day = ANY (ARRAY(SELECT DISTINCT day FROM marks))
             RETURNING day, keys, counts
         )
         SELECT day, coalesce(keys, '{}'), coalesce(counts, '{}')
         FROM (SELECT DISTINCT day FROM marks) marked LEFT JOIN counted USING (day)",
    );
    let mut rows = query.bind(account).bind(days).fetch(db);
    let (mut marked, mut changes) = (Vec::new(), Deltas::new());
    while let Some((day, keys, counts)) = rows.try_next().await? {
        marked.push(day);
        for (key, plays) in keys.into_iter().zip(counts) {
            changes.entry(key).or_default().plays -= i64::from(plays);
        }
    }
    Ok((marked, changes))
}

async fn count(
    db: &mut PgConnection,
    account: AccountId,
    days: &[NaiveDate],
    changes: &mut Deltas,
) -> sqlx::Result<HashMap<NaiveDate, DayCount>> {
    let query = sqlx::query(concat!(
        "SELECT day, counted.* FROM unnest($2) day, LATERAL (
             SELECT title, artist, album, count(*)::integer AS plays FROM ",
        visible_plays_in_span!(
            "day::timestamp AT TIME ZONE 'UTC'",
            "(day + 1)::timestamp AT TIME ZONE 'UTC'"
        ),
        "    GROUP BY 1, 2, 3
         ) counted"
    ));
    let mut rows = query.bind(account).bind(days).fetch(db);
    let mut counts: HashMap<NaiveDate, DayCount> = HashMap::new();
    while let Some(row) = rows.try_next().await? {
        let (artist, plays): (&str, i32) = (row.try_get("artist")?, row.try_get("plays")?);
        let day = counts.entry(row.try_get("day")?).or_default();
        day.plays += plays;
        for (kind, name, artist) in [
            (TopKind::Artists, Some(artist), None),
            (TopKind::Albums, row.try_get("album")?, Some(artist)),
            (TopKind::Tracks, row.try_get("title")?, Some(artist)),
        ] {
            let Some(name) = name else { continue };
            let spelling = Spelling { kind, name, artist };
            let key = spelling.key();
            *day.by_key.entry(key).or_default() += plays;
            let change = changes.entry(key).or_insert_with(|| Delta {
                plays: 0,
                folded_key: spelling.folded_key(),
                kind: kind as i16,
                name: name.to_owned(),
                artist: artist.map(str::to_owned),
            });
            change.plays += i64::from(plays);
        }
    }
    Ok(counts)
}

async fn keep_days(
    db: &mut PgConnection,
    account: AccountId,
    counts: HashMap<NaiveDate, DayCount>,
) -> sqlx::Result<()> {
    for (day, count) in counts {
        let (keys, counts): (Vec<i64>, Vec<i32>) = count.by_key.into_iter().unzip();
        let query = sqlx::query(
            "INSERT INTO spinslip.counted_days (account_id, day, plays, keys, counts)
             VALUES ($1, $2, $3, $4, $5)",
        );
        query
            .bind(account)
            .bind(day)
            .bind(count.plays)
            .bind(keys)
            .bind(counts)
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

async fn apply(db: &mut PgConnection, account: AccountId, mut changes: Deltas) -> sqlx::Result<()> {
    changes.retain(|_, change| change.plays != 0);
    let add = sqlx::query_as(
        "INSERT INTO spinslip.totals AS total (account_id, key, folded_key, plays, kind, name, artist)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7)
         ON CONFLICT (account_id, key) DO UPDATE SET plays = total.plays + excluded.plays
         RETURNING key, plays",
    )
    .bind(account)
    .bind(changes.keys().collect::<Vec<_>>())
    .bind(changes.values().map(|change| change.folded_key).collect::<Vec<_>>())
    .bind(changes.values().map(|change| change.plays).collect::<Vec<_>>())
    .bind(changes.values().map(|change| change.kind).collect::<Vec<_>>())
    .bind(changes.values().map(|change| change.name.as_str()).collect::<Vec<_>>())
    .bind(changes.values().map(|change| change.artist.as_deref()).collect::<Vec<_>>());
    let totals: Vec<(i64, i64)> = add.fetch_all(&mut *db).await?;
    let (mut emptied, mut new_names) = (Vec::new(), Vec::new());
    for (key, plays) in totals {
        match &changes[&key] {
            _ if plays == 0 => emptied.push(key),
            change if plays == change.plays => new_names.push(change.folded_key),
            _ => {}
        }
    }
    if !new_names.is_empty() {
        let mark_twins = sqlx::query(
            "UPDATE spinslip.totals SET has_twins = true
             WHERE account_id = $1 AND folded_key = ANY (ARRAY(
                 SELECT folded_key FROM spinslip.totals WHERE account_id = $1 AND folded_key = ANY ($2)
                 GROUP BY 1 HAVING count(*) > 1
             ))",
        );
        mark_twins.bind(account).bind(new_names).execute(&mut *db).await?;
    }
    if !emptied.is_empty() {
        let remove =
            sqlx::query("DELETE FROM spinslip.totals WHERE account_id = $1 AND key = ANY ($2)");
        remove.bind(account).bind(emptied).execute(db).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_stay_what_databases_already_hold() {
        let track = Spelling { kind: TopKind::Tracks, name: "Low Tide", artist: Some("ÅSA") };
        assert_eq!(
            (track.key(), track.folded_key()),
            (-3_656_346_970_035_846_062, 3_041_364_414_387_564_465)
        );
    }
}
