//! Who may sign in by password, and the invitations by which members choose one.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::{Connection, FromRow, PgConnection};

use super::sessions::{hash, new_secret, start_password_session};
use super::{AccountId, AccountName, Result, Store};

pub const INVITATION_LIFETIME: TimeDelta = TimeDelta::days(7);

#[derive(FromRow)]
pub struct Login {
    pub account_id: AccountId,
    pub password_hash: String,
}

/// Who can sign in under an account's name.
#[derive(FromRow)]
pub struct Membership {
    pub account_id: AccountId,
    pub name: AccountName,
    pub is_owner: bool,
    pub is_member: bool,
    pub invited_until: Option<DateTime<Utc>>,
}

impl Store {
    pub async fn login(&self, name: &AccountName) -> Result<Option<Login>> {
        let query = sqlx::query_as(
            "SELECT account_id, password_hash FROM spinslip.logins
             JOIN spinslip.accounts ON id = account_id WHERE name = $1",
        );
        self.read(async |db| query.bind(name).fetch_optional(db).await).await
    }

    /// Call this only once the login's password has been checked.
    pub async fn start_session(&self, login: &Login, session: &str) -> Result<()> {
        let Login { account_id, password_hash } = login;
        self.write(async |db| start_password_session(db, *account_id, password_hash, session).await)
            .await
    }

    /// One for each account, by name.
    pub async fn memberships(&self) -> Result<Vec<Membership>> {
        let query = sqlx::query_as(
            "SELECT id AS account_id, name, is_owner IS TRUE AS is_owner, is_owner IS FALSE AS is_member,
                    expires_at AS invited_until
             FROM spinslip.accounts LEFT JOIN spinslip.logins ON logins.account_id = id
             LEFT JOIN spinslip.invitations ON invitations.account_id = id AND expires_at > now()
             ORDER BY name",
        );
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// Ends the login's sessions but for `kept_session`. It does nothing, and says so, if that would
    /// turn a member's login into the owner's or the reverse.
    pub async fn set_password(
        &self,
        login: &Login,
        is_owner: bool,
        kept_session: &str,
    ) -> Result<bool> {
        self.write(async |db| {
            let mut transaction = db.begin().await?;
            let is_set = set_password(&mut transaction, login, is_owner, kept_session).await?;
            transaction.commit().await.map(|()| is_set)
        })
        .await
    }

    /// Returns the invitation's secret, unless the owner signs in under that account's name. An
    /// earlier invitation to the account stops working.
    pub async fn invite(&self, account: AccountId) -> Result<Option<String>> {
        let secret = new_secret();
        let query = sqlx::query(
            "INSERT INTO spinslip.invitations (account_id, sha256, expires_at) SELECT $1, $2, now() + $3
             WHERE NOT EXISTS (SELECT FROM spinslip.logins WHERE account_id = $1 AND is_owner)
             ON CONFLICT (account_id) DO UPDATE SET sha256 = $2, expires_at = excluded.expires_at",
        );
        let query = query.bind(account).bind(hash(&secret)).bind(INVITATION_LIFETIME);
        let invited = self.write(async |db| query.execute(db).await).await?;
        Ok((invited.rows_affected() > 0).then_some(secret))
    }

    pub async fn invited_account(&self, invitation: &str) -> Result<Option<AccountName>> {
        let query = sqlx::query_scalar(
            "SELECT name FROM spinslip.invitations JOIN spinslip.accounts ON id = account_id
             WHERE sha256 = $1 AND expires_at > now()",
        );
        self.read(async |db| query.bind(hash(invitation)).fetch_optional(db).await).await
    }

    /// Spends the invitation on a password and this session, if the invitation is still good.
    pub async fn accept_invitation(
        &self,
        invitation: &str,
        password_hash: String,
        session: &str,
    ) -> Result<()> {
        let spend = sqlx::query_scalar(
            "DELETE FROM spinslip.invitations WHERE sha256 = $1 AND expires_at > now() RETURNING account_id",
        );
        self.write(async |db| {
            let mut transaction = db.begin().await?;
            let db = &mut *transaction;
            if let Some(account_id) = spend.bind(hash(invitation)).fetch_optional(&mut *db).await? {
                let login = Login { account_id, password_hash };
                set_password(db, &login, false, session).await?;
                start_password_session(db, account_id, &login.password_hash, session).await?;
            }
            transaction.commit().await
        })
        .await
    }

    /// Ends a member's sessions, password and invitation. The account keeps all else.
    pub async fn remove_member(&self, account: AccountId) -> Result<()> {
        let query = sqlx::query(
            "WITH invitation AS (DELETE FROM spinslip.invitations WHERE account_id = $1)
             DELETE FROM spinslip.logins WHERE account_id = $1 AND NOT is_owner",
        );
        self.write(async |db| query.bind(account).execute(db).await.map(drop)).await
    }
}

async fn set_password(
    db: &mut PgConnection,
    Login { account_id, password_hash }: &Login,
    is_owner: bool,
    kept_session: &str,
) -> sqlx::Result<bool> {
    let set = sqlx::query(
        "INSERT INTO spinslip.logins AS stored (account_id, password_hash, is_owner) VALUES ($1, $2, $3)
         ON CONFLICT (account_id) DO UPDATE SET password_hash = $2 WHERE stored.is_owner = $3",
    );
    let set = set.bind(account_id).bind(password_hash).bind(is_owner).execute(&mut *db).await?;
    if set.rows_affected() == 0 {
        return Ok(false);
    }
    // As a statement of its own, this sees a session that began while the first waited for its lock.
    let end_the_rest = sqlx::query(
        "WITH invitation AS (DELETE FROM spinslip.invitations WHERE account_id = $1),
              by_link AS (DELETE FROM spinslip.owner_passes WHERE $3 AND kind = 'session' AND sha256 <> $2)
         DELETE FROM spinslip.sessions WHERE account_id = $1 AND sha256 <> $2",
    );
    end_the_rest.bind(account_id).bind(hash(kept_session)).bind(is_owner).execute(db).await?;
    Ok(true)
}
