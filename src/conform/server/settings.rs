//! Which server to test, and with what access.

use reqwest::Certificate;

pub struct Settings {
    /// The URL has no trailing slash.
    pub base_url: String,
    pub ingest_path: &'static str,
    pub access: Access,
    /// If any certificates are given, no others are trusted.
    pub authorities: Vec<Certificate>,
    /// Whether to run the cases that flood or stall the server.
    pub allows_heavy: bool,
    pub is_ingest_only: bool,
}

pub enum Access {
    /// Each case gets a throwaway account. With the secret, claims can be forged too.
    Admin { token: String, jwt_secret: Option<String> },
    /// All cases share this token's account.
    Token(String),
}
