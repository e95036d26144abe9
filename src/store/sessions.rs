//! Sessions, and the single-use links that sign the owner in. Only hashes of their secrets are kept.

use chrono::TimeDelta;
use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;

use super::{AccountId, Result, Store};

pub const LINK_LIFETIME: TimeDelta = TimeDelta::minutes(10);

/// A link or an admin token opens every account with no password, so its session is the shorter.
pub const LINK_SESSION_LIFETIME: TimeDelta = TimeDelta::hours(12);
pub const PASSWORD_SESSION_LIFETIME: TimeDelta = TimeDelta::days(30);

/// Who a session belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Identity {
    /// `login` is the account under whose name the owner signed in, if that was by password.
    Owner {
        login: Option<AccountId>,
    },
    Member(AccountId),
}

impl Identity {
    pub fn login(self) -> Option<AccountId> {
        match self {
            Self::Owner { login } => login,
            Self::Member(account) => Some(account),
        }
    }
}

const ADD_OWNER_PASS: &str = "
    WITH swept AS (DELETE FROM spinslip.owner_passes WHERE expires_at <= now() AND sha256 <> $1)
    INSERT INTO spinslip.owner_passes (sha256, kind, expires_at) VALUES ($1, $2, now() + $3)
    ON CONFLICT (sha256) DO UPDATE SET expires_at = excluded.expires_at";

impl Store {
    /// Returns the link's secret.
    pub async fn issue_link(&self) -> Result<String> {
        let secret = new_secret();
        let query =
            sqlx::query(ADD_OWNER_PASS).bind(hash(&secret)).bind("link").bind(LINK_LIFETIME);
        self.write(async |db| query.execute(db).await).await?;
        Ok(secret)
    }

    /// Turns a link into this session, if the link is still good.
    pub async fn spend_link(&self, link: &str, session: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.owner_passes SET sha256 = $2, kind = 'session', expires_at = now() + $3
             WHERE sha256 = $1 AND kind = 'link' AND expires_at > now()",
        );
        let query = query.bind(hash(link)).bind(hash(session)).bind(LINK_SESSION_LIFETIME);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    pub async fn start_owner_session(&self, session: &str) -> Result<()> {
        let query = sqlx::query(ADD_OWNER_PASS).bind(hash(session)).bind("session");
        self.write(async |db| query.bind(LINK_SESSION_LIFETIME).execute(db).await.map(drop)).await
    }

    pub async fn identity(&self, session: &str) -> Result<Option<Identity>> {
        let query = sqlx::query_as::<_, (Option<AccountId>, bool)>(
            "SELECT account_id, is_owner FROM spinslip.sessions JOIN spinslip.logins USING (account_id)
             WHERE sha256 = $1 AND expires_at > now()
             UNION ALL
             SELECT NULL, true FROM spinslip.owner_passes
             WHERE sha256 = $1 AND kind = 'session' AND expires_at > now()",
        );
        let found =
            self.read(async |db| query.bind(hash(session)).fetch_optional(db).await).await?;
        Ok(found.and_then(|(login, is_owner)| match is_owner {
            true => Some(Identity::Owner { login }),
            false => login.map(Identity::Member),
        }))
    }

    pub async fn end_session(&self, session: &str) -> Result<()> {
        let query = sqlx::query(
            "WITH by_link AS (DELETE FROM spinslip.owner_passes WHERE sha256 = $1 AND kind = 'session')
             DELETE FROM spinslip.sessions WHERE sha256 = $1",
        );
        self.write(async |db| query.bind(hash(session)).execute(db).await.map(drop)).await
    }
}

/// Does nothing if the password has been changed since it was checked against `password_hash`.
pub(super) async fn start_password_session(
    db: &mut PgConnection,
    account: AccountId,
    password_hash: &str,
    session: &str,
) -> sqlx::Result<()> {
    let query = sqlx::query(
        "WITH swept AS (DELETE FROM spinslip.sessions WHERE expires_at <= now() AND sha256 <> $1)
         INSERT INTO spinslip.sessions (sha256, account_id, expires_at)
         SELECT $1, account_id, now() + $4 FROM spinslip.logins
         WHERE account_id = $2 AND password_hash = $3 FOR SHARE
         ON CONFLICT (sha256) DO UPDATE SET expires_at = excluded.expires_at",
    );
    let query = query.bind(hash(session)).bind(account).bind(password_hash);
    query.bind(PASSWORD_SESSION_LIFETIME).execute(db).await.map(drop)
}

pub(super) fn new_secret() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 40)
}

pub(super) fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
