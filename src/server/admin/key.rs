//! Admin tokens: HS256 JWTs, in the form that a Supabase project's service key has.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use serde_json::json;

const MIN_SECRET_BYTES: usize = 32;
const LIFETIME: TimeDelta = TimeDelta::hours(1);

/// Supabase does not know this role, so our tokens grant nothing there even with a shared secret.
const OWN_ROLE: &str = "spinslip_admin";

/// Supabase signs its public anon key with the same secret, so the role alone tells them apart.
const ADMIN_ROLES: [&str; 2] = [OWN_ROLE, "service_role"];

pub struct AdminKey {
    encoding: EncodingKey,
    decoding: DecodingKey,
}

#[derive(Serialize)]
pub struct AdminToken {
    pub token: String,
    pub expires_at: DateTime<Utc>,
}

#[derive(Deserialize)]
struct Claims {
    role: String,
}

impl AdminKey {
    pub fn new(secret: &[u8]) -> anyhow::Result<Self> {
        anyhow::ensure!(
            secret.len() >= MIN_SECRET_BYTES,
            "must be at least {MIN_SECRET_BYTES} bytes"
        );
        Ok(Self {
            encoding: EncodingKey::from_secret(secret)?,
            decoding: DecodingKey::from_secret(secret)?,
        })
    }

    pub fn mint(&self, now: DateTime<Utc>) -> anyhow::Result<AdminToken> {
        let expires_at = now.trunc_subsecs(0) + LIFETIME;
        let claims =
            json!({"role": OWN_ROLE, "iat": now.timestamp(), "exp": expires_at.timestamp()});
        let token = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.encoding)?;
        Ok(AdminToken { token, expires_at })
    }

    pub fn accepts(&self, token: &str) -> bool {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.leeway = 0;
        validation.validate_nbf = true;
        validation.validate_aud = false;
        jsonwebtoken::decode::<Claims>(token, &self.decoding, &validation)
            .is_ok_and(|decoded| ADMIN_ROLES.contains(&decoded.claims.role.as_str()))
    }
}
