//! The forms that were posted lately, with their outcomes. Every instance sees the same.

use chrono::TimeDelta;
use uuid::Uuid;

use super::{Result, Store};

/// A claim runs out unless it is renewed, so a form whose server stopped can be posted again.
const CLAIM_LEASE: TimeDelta = TimeDelta::seconds(15);

pub const OUTCOME_LIFETIME: TimeDelta = TimeDelta::minutes(15);

pub enum Progress {
    Unknown,
    Working,
    Done(Vec<u8>),
}

impl Store {
    /// True for only one of those who claim the same submission.
    pub async fn claim_submission(&self, id: Uuid) -> Result<bool> {
        let query = sqlx::query(
            "WITH swept AS (DELETE FROM spinslip.submissions WHERE expires_at <= now() AND id <> $1)
             INSERT INTO spinslip.submissions AS stored (id, expires_at) VALUES ($1, now() + $2)
             ON CONFLICT (id) DO UPDATE SET outcome = NULL, expires_at = excluded.expires_at
             WHERE stored.expires_at <= now()",
        );
        let claimed = self.write(async |db| query.bind(id).bind(CLAIM_LEASE).execute(db).await);
        Ok(claimed.await?.rows_affected() > 0)
    }

    pub async fn renew_submission(&self, id: Uuid) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.submissions SET expires_at = now() + $2 WHERE id = $1 AND outcome IS NULL",
        );
        self.write(async |db| query.bind(id).bind(CLAIM_LEASE).execute(db).await.map(drop)).await
    }

    pub async fn finish_submission(&self, id: Uuid, outcome: &[u8]) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.submissions SET outcome = $2, expires_at = now() + $3 WHERE id = $1",
        );
        let query = query.bind(id).bind(outcome).bind(OUTCOME_LIFETIME);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    /// Lets the same form be tried again.
    pub async fn release_submission(&self, id: Uuid) -> Result<()> {
        let query = sqlx::query("DELETE FROM spinslip.submissions WHERE id = $1").bind(id);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    pub async fn submission(&self, id: Uuid) -> Result<Progress> {
        let query = sqlx::query_scalar::<_, Option<Vec<u8>>>(
            "SELECT outcome FROM spinslip.submissions WHERE id = $1 AND expires_at > now()",
        );
        let found = self.read(async |db| query.bind(id).fetch_optional(db).await).await?;
        Ok(found.map_or(Progress::Unknown, |it| it.map_or(Progress::Working, Progress::Done)))
    }
}
