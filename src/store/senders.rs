//! Senders, and their claims on plays.
//!
//! Senders that derive the same id share one row. The first claim is the row's `sender` and
//! `import_id`, and later ones are in `other_claims`. A row stays for as long as any claim does.

use sqlx::{Connection, PgConnection};

use super::changed_days::mark_every_day;
use super::{AccountId, Result, Store};
use crate::model::Sender;

/// For an `ON CONFLICT` on plays: the stored row's other claims, with those of the duplicate added.
macro_rules! claims_after_conflict {
    () => {
        "spinslip.with_claims(
             (coalesce(stored.sender, stored.source), stored.import_id), stored.other_claims,
             (coalesce(excluded.sender, excluded.source), excluded.import_id)::spinslip.claim
                 || excluded.other_claims)"
    };
}

pub(super) use claims_after_conflict;

impl Store {
    pub async fn senders(&self, account: AccountId) -> Result<Vec<Sender>> {
        self.read(async |db| senders_of(db, account).await).await
    }

    /// Those that have plays, by label.
    pub async fn senders_with_plays(&self, account: AccountId) -> Result<Vec<Sender>> {
        self.catch_up(account).await?;
        let query = sqlx::query_as::<_, (String, String)>(
            "WITH RECURSIVE heard (sender) AS (
                 SELECT min(sender) FROM spinslip.sender_days WHERE account_id = $1
                 UNION ALL
                 SELECT (SELECT min(sender) FROM spinslip.sender_days WHERE account_id = $1 AND sender > heard.sender)
                 FROM heard WHERE sender IS NOT NULL
             )
             SELECT sender, coalesce(label, sender) FROM heard
             LEFT JOIN spinslip.senders ON account_id = $1 AND id = sender WHERE sender IS NOT NULL ORDER BY 2",
        );
        let rows = self.read(async |db| query.bind(account).fetch_all(db).await).await?;
        Ok(rows.into_iter().map(|(id, label)| Sender { id, label }).collect())
    }

    /// A sender that the account already has keeps its label. A new one's may match a correction.
    pub async fn add_senders(&self, account: AccountId, senders: &[Sender]) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.senders (account_id, id, label)
             SELECT $1, * FROM unnest($2, $3) ON CONFLICT DO NOTHING",
        )
        .bind(account)
        .bind(senders.iter().map(|sender| sender.id.as_str()).collect::<Vec<_>>())
        .bind(senders.iter().map(|sender| sender.label.as_str()).collect::<Vec<_>>());
        let names_a_sender = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM spinslip.corrections WHERE account_id = $1 AND correction->'match' ? 'sender'
             )",
        );
        self.background(async |db| {
            let mut transaction = db.begin().await?;
            if query.execute(&mut *transaction).await?.rows_affected() > 0
                && names_a_sender.bind(account).fetch_one(&mut *transaction).await?
            {
                mark_every_day(&mut transaction, account).await?;
            }
            transaction.commit().await
        })
        .await
    }
}

pub(super) async fn senders_of(
    db: &mut PgConnection,
    account: AccountId,
) -> sqlx::Result<Vec<Sender>> {
    let query =
        sqlx::query_as("SELECT id, label FROM spinslip.senders WHERE account_id = $1 ORDER BY id");
    let rows: Vec<(String, String)> = query.bind(account).fetch_all(db).await?;
    Ok(rows.into_iter().map(|(id, label)| Sender { id, label }).collect())
}
