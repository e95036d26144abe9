//! Making and undoing corrections. Each is one transaction with the counting that it calls for.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::album_covers::follow_correction;
use super::changed_days::mark_every_day;
use super::counting::{Counter, begin_counting};
use super::json_column::{parse_json, to_json};
use super::now_playing::clear_if_among;
use super::restored::claim_if_restored;
use super::{AccountId, Result, Store, StoreError};
use crate::catalog::lookup_keys;
use crate::model::{Checked, Conditions, Correction, Span, StoredCorrection};

pub const MAX_CORRECTIONS: i64 = 20_000;

#[derive(Serialize, ToSchema)]
pub struct MadeCorrection {
    /// Null in a dry run.
    pub id: Option<Uuid>,
    /// How many listens it affects.
    pub listens: usize,
}

#[derive(Serialize, ToSchema)]
pub struct CorrectionList {
    /// Oldest first, which is the order in which they apply.
    pub corrections: Vec<StoredCorrection>,
}

/// A new correction comes last even if the clock has been set back.
const ADD: &str = "
    INSERT INTO spinslip.corrections (account_id, id, correction, created_at)
    SELECT $1, $2, $3::jsonb, greatest(clock_timestamp(), max(created_at) + interval '1 microsecond')
    FROM spinslip.corrections WHERE account_id = $1 HAVING count(*) < $4
    RETURNING number";

const SPELLINGS_WITH_NAMES: &str = "
    SELECT key FROM (SELECT account_id, key FROM spinslip.spellings WHERE keys @> $2 OFFSET 0) named
    WHERE account_id = $1";

const SPELLINGS_OF_PLAYS: &str = "
    SELECT DISTINCT spelling FROM spinslip.plays play, LATERAL (
        SELECT spelling FROM spinslip.placements
        WHERE (account_id, seen_at, id) = ($1, play.seen_at, play.id) LIMIT 1
    ) placement
    WHERE account_id = $1 AND id = ANY ($2)";

/// Numbers are unique across accounts.
const SPELLINGS_MATCHED: &str =
    "SELECT DISTINCT spelling FROM spinslip.placements WHERE corrections @> ARRAY[$1]";

impl Store {
    pub async fn corrections(&self, account: AccountId) -> Result<CorrectionList> {
        let mut corrections = self.newest_corrections(account, 0, u32::MAX).await?;
        corrections.reverse();
        Ok(CorrectionList { corrections })
    }

    pub async fn newest_corrections(
        &self,
        account: AccountId,
        skip: u32,
        limit: u32,
    ) -> Result<Vec<StoredCorrection>> {
        let query = sqlx::query_as::<_, (Uuid, String, DateTime<Utc>)>(
            "SELECT id, correction::text, created_at FROM spinslip.corrections
             WHERE account_id = $1 ORDER BY created_at DESC, id DESC OFFSET $2 LIMIT $3",
        );
        let query = query.bind(account).bind(i64::from(skip)).bind(i64::from(limit));
        self.read(async |db| {
            let rows = query.fetch_all(db).await?.into_iter();
            rows.map(|(id, json, created_at)| {
                Ok(StoredCorrection { id, correction: parse_json(&json)?, created_at })
            })
            .collect()
        })
        .await
    }

    pub async fn add_correction(
        &self,
        account: AccountId,
        correction: &Checked<Correction>,
        is_dry_run: bool,
    ) -> Result<MadeCorrection> {
        self.catch_up(account).await?;
        let id = Uuid::now_v7();
        let add = sqlx::query_scalar(ADD).bind(account).bind(id).bind(to_json(&**correction));
        let made = self.counting(account, async |db| {
            let mut transaction = begin_counting(db, account).await?;
            let Some(number) = add.bind(MAX_CORRECTIONS).fetch_optional(&mut *transaction).await?
            else {
                return transaction.rollback().await.map(|()| None);
            };
            let rules = self.rules(&mut transaction, account).await?;
            let mut counter = Counter::new(account, rules).watching(number, is_dry_run);
            count_matching(&mut transaction, account, &mut counter, &correction.r#match).await?;
            counter.flush(&mut transaction).await?;
            // What is playing has no id for the correction to match.
            if let Some(ids) = correction.r#match.ids.as_ref().filter(|_| correction.set.hidden) {
                clear_if_among(&mut transaction, account, ids).await?;
            }
            if is_dry_run {
                transaction.rollback().await?
            } else {
                follow_correction(&mut transaction, account, id, correction).await?;
                transaction.commit().await?
            }
            Ok(Some(counter.affected_listens()))
        });
        let listens = self.invalidating_cards(account, made).await?;
        let listens = listens.ok_or(StoreError::TooManyCorrections)?;
        Ok(MadeCorrection { id: (!is_dry_run).then_some(id), listens })
    }

    /// Leaves everything as if the correction had never been made.
    pub async fn undo_correction(&self, account: AccountId, id: Uuid) -> Result<()> {
        let remove = sqlx::query_scalar::<_, i64>(
            "DELETE FROM spinslip.corrections WHERE account_id = $1 AND id = $2 RETURNING number",
        );
        let undone = self.counting(account, async |db| {
            let mut transaction = begin_counting(db, account).await?;
            let number = remove.bind(account).bind(id).fetch_optional(&mut *transaction).await?;
            if let Some(number) = number {
                let matched = sqlx::query_scalar(SPELLINGS_MATCHED).bind(number);
                let spellings = matched.fetch_all(&mut *transaction).await?;
                let mut counter =
                    Counter::new(account, self.rules(&mut transaction, account).await?);
                counter.count_spellings(&mut transaction, &spellings).await?;
                counter.flush(&mut transaction).await?;
            }
            transaction.commit().await.map(|()| number)
        });
        let number = self.invalidating_cards(account, undone).await?;
        number
            .map(drop)
            .ok_or_else(|| StoreError::NotFound(format!("correction {id} in this account")))
    }

    /// Restores an export's corrections. One that the account already has is not added again.
    pub async fn restore_corrections(
        &self,
        account: AccountId,
        import: i64,
        corrections: &[StoredCorrection],
    ) -> Result<()> {
        let restore = sqlx::query_scalar::<_, bool>(concat!(
            "INSERT INTO spinslip.corrections AS stored (account_id, id, created_at, correction, import_ids)
             SELECT DISTINCT ON (id) $1, id, created_at, correction::jsonb, ARRAY[$2]
             FROM unnest($3, $4, $5) AS restored (id, created_at, correction) ",
            claim_if_restored!(),
            " RETURNING xmax = 0"
        ))
        .bind(account)
        .bind(import)
        .bind(corrections.iter().map(|it| it.id).collect::<Vec<_>>())
        .bind(corrections.iter().map(|it| it.created_at).collect::<Vec<_>>())
        .bind(corrections.iter().map(|it| to_json(&it.correction)).collect::<Vec<_>>());
        let restored = self.counting(account, async |db| {
            let mut transaction = begin_counting(db, account).await?;
            if restore.fetch_all(&mut *transaction).await?.contains(&true) {
                mark_every_day(&mut transaction, account).await?;
            }
            let count = sqlx::query_scalar(
                "SELECT count(*) FROM spinslip.corrections WHERE account_id = $1",
            );
            match count.bind(account).fetch_one(&mut *transaction).await? {
                ..=MAX_CORRECTIONS => transaction.commit().await.map(Ok),
                _ => transaction.rollback().await.map(|()| Err(StoreError::TooManyCorrections)),
            }
        });
        self.invalidating_cards(account, restored).await?
    }
}

/// Counts again whatever a new correction could match. It applies after all the others, so it
/// meets the names that the placements have now.
async fn count_matching(
    db: &mut PgConnection,
    account: AccountId,
    counter: &mut Counter,
    conditions: &Conditions,
) -> sqlx::Result<()> {
    let keys = lookup_keys(conditions);
    let spellings = match &conditions.ids {
        Some(ids) => sqlx::query_scalar(SPELLINGS_OF_PLAYS).bind(account).bind(ids),
        None if !keys.is_empty() => {
            sqlx::query_scalar(SPELLINGS_WITH_NAMES).bind(account).bind(keys)
        }
        None => {
            return counter
                .count_span(db, Span::ALL.since(conditions.from).before(conditions.to))
                .await;
        }
    };
    let spellings = spellings.fetch_all(&mut *db).await?;
    counter.count_spellings(db, &spellings).await
}
