//! Where an account's problems are posted, and which of them have been posted or dismissed.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::store::{AccountId, Result, Store};

const MAX_URL_BYTES: usize = 2000;

/// An http or https URL, such as that of an ntfy topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "String")]
#[sqlx(transparent)]
pub struct AlertUrl(String);

impl AlertUrl {
    /// Nothing, or a blank, means that no alerts are posted.
    pub fn unless_blank(text: Option<String>) -> Result<Option<Self>, &'static str> {
        text.filter(|text| !text.trim().is_empty()).map(Self::try_from).transpose()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for AlertUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_usable = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && url.as_str().len() <= MAX_URL_BYTES
        };
        let url = Url::parse(&text).ok().filter(is_usable);
        url.map(|url| Self(url.into()))
            .ok_or("the address for alerts must be a URL such as https://ntfy.sh/your-topic")
    }
}

impl Store {
    pub async fn dismissed_problems(&self, account: AccountId) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT problem_id FROM spinslip.alerts WHERE account_id = $1 AND is_dismissed",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    pub async fn dismiss_problem(&self, account: AccountId, problem: Uuid) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.alerts (account_id, problem_id, is_dismissed) VALUES ($1, $2, true)
             ON CONFLICT (account_id, problem_id) DO UPDATE SET is_dismissed = true",
        );
        self.write(async |db| query.bind(account).bind(problem).execute(db).await.map(drop)).await
    }

    /// Leases those of the account's problems that are due to be posted, and gives the number of
    /// each one's attempt. One that is over is remembered for a day, in case it comes and goes.
    pub async fn claim_alerts(
        &self,
        account: AccountId,
        problems: &[Uuid],
        lease: Duration,
    ) -> Result<Vec<(Uuid, i32)>> {
        let query = sqlx::query_as(
            "WITH forgotten AS (
                 DELETE FROM spinslip.alerts WHERE account_id = $1 AND problem_id <> ALL ($2)
                   AND NOT is_dismissed AND attempt_at < now() - interval '1 day'
             )
             INSERT INTO spinslip.alerts AS alert (account_id, problem_id, attempts, attempt_at)
             SELECT $1, id, 1, now() + $3 FROM unnest($2) id WHERE NOT EXISTS (
                 SELECT FROM spinslip.alerts
                 WHERE account_id = $1 AND problem_id = id AND (is_posted OR attempt_at > now())
             )
             ORDER BY id
             ON CONFLICT (account_id, problem_id) DO UPDATE
             SET attempts = alert.attempts + 1, attempt_at = excluded.attempt_at
             WHERE NOT alert.is_posted AND alert.attempt_at <= now()
             RETURNING problem_id, attempts",
        );
        let query = query.bind(account).bind(problems).bind(lease);
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// With no wait, the problem has been posted.
    pub async fn end_alert_attempt(
        &self,
        account: AccountId,
        problem: Uuid,
        retry_after: Option<Duration>,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.alerts SET is_posted = $3 IS NULL, attempt_at = now() + coalesce($3, 0) * interval '1 second'
             WHERE account_id = $1 AND problem_id = $2",
        );
        let query = query.bind(account).bind(problem).bind(retry_after.map(|it| it.as_secs_f64()));
        self.write(async |db| query.execute(db).await.map(drop)).await
    }
}
