//! Who may use the admin routes.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::Utc;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::conform::case::{CaseError, CaseResult, require_equal};
use crate::conform::server::exchange::Request;
use crate::conform::server::settings::Access;
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[CLOSED, CLAIMS];

const HOUR: i64 = 3600;

const CLOSED: Case = Case {
    id: "admin/closed",
    claim: "No credential, an ingest token or a forged JWT gets 401",
    harm: "a phone's token, or anybody at all, controls the server",
    check: |target| {
        let claims = json!({"role": "service_role", "exp": Utc::now().timestamp() + HOUR});
        let [header, payload] = [&json!({"alg": "none", "typ": "JWT"}), &claims]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let misattributed = sign(&claims, &Uuid::new_v4().to_string())?;

        expect_admin_status(target, "no credential", None, 401)?;
        expect_admin_status(target, "an ingest token", Some(&target.token), 401)?;
        expect_admin_status(target, "an unsigned JWT", Some(&format!("{header}.{payload}.")), 401)?;
        expect_admin_status(target, "a JWT signed with another secret", Some(&misattributed), 401)
    },
};

const CLAIMS: Case = Case {
    id: "admin/claims",
    claim: "A JWT needs an admin role and an exp that is still ahead",
    harm: "a Supabase project's public anon key controls the server",
    check: |target| {
        let secret = servers_secret(target)?;
        let (ahead, past) = (Utc::now().timestamp() + HOUR, Utc::now().timestamp() - HOUR);
        let attempts = [
            (json!({"role": "service_role", "exp": ahead}), 200),
            (json!({"role": "spinslip_admin", "exp": ahead}), 200),
            (json!({"role": "anon", "exp": ahead}), 401),
            (json!({"role": "service_role", "exp": past}), 401),
            (json!({"role": "service_role"}), 401),
            (json!({"exp": ahead}), 401),
        ];
        for (claims, status) in attempts {
            let jwt = sign(&claims, secret)?;
            expect_admin_status(target, &format!("a JWT of {claims}"), Some(&jwt), status)?;
        }
        Ok(())
    },
};

/// The variable may be meant for another server, whose keys must not be sent to this one.
fn servers_secret(target: &Target) -> CaseResult<&str> {
    let missing = CaseError::Skipped("needs the SPINSLIP_JWT_SECRET that signed the admin token");
    let Access::Admin { token, jwt_secret: Some(secret) } = &target.session.settings.access else {
        return Err(missing);
    };
    let mut validation = Validation::new(Algorithm::HS256);
    validation.validate_aud = false;
    DecodingKey::from_secret(secret.as_bytes())
        .and_then(|key| jsonwebtoken::decode::<Value>(token, &key, &validation))
        .map_or(Err(missing), |_| Ok(secret))
}

fn sign(claims: &Value, secret: &str) -> CaseResult<String> {
    let key = EncodingKey::from_secret(secret.as_bytes())?;
    Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), claims, &key)?)
}

/// Quotes neither the credential nor the reply, which may list secrets.
fn expect_admin_status(
    target: &Target,
    what: &str,
    bearer: Option<&str>,
    status: u16,
) -> CaseResult {
    let account = target.throwaway().unwrap_or("me");
    let path = format!("/admin/v1/accounts/{account}/tokens");
    let request = bearer.into_iter().fold(Request::get(&path), Request::bearer);
    require_equal(format_args!("GET {path} with {what}"), status, target.send(request)?.status)
}
