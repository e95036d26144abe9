//! What every handler can reach.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::admin::AdminKey;
use super::card::{CardCache, Viewers};
use super::limits::body_budget::BodyBudget;
use super::limits::token_auth::TokenAuth;
use super::limits::visitors::VisitorLimit;
use super::operations::metrics::Metrics;
use super::operations::readiness::Readiness;
use super::pages::Passwords;
use crate::backup::{BackupFolder, DailyBackups};
use crate::connections::{AllowedUrls, Connector, KeySource};
use crate::health::Health;
use crate::ingest::Ingest;
use crate::jobs::covers::CoverSettings;
use crate::store::Store;

pub struct Settings {
    /// Where clients reach this server, without a trailing slash, if the owner said.
    pub public_url: Option<String>,
    /// Requests a minute for each token.
    pub rate_limit: Option<NonZeroU32>,
    /// How long a connection may make no progress.
    pub stall_timeout: Duration,
    pub tls: Option<TlsAcceptor>,
    pub covers: CoverSettings,
    pub key: Arc<KeySource>,
    /// Where the daily backups go, if any are made.
    pub backup_folder: Option<BackupFolder>,
    /// What members may name, beyond each service's own address.
    pub member_urls: AllowedUrls,
}

pub struct AppState {
    pub store: Store,
    pub ingest: Ingest,
    pub connector: Connector,
    pub health: Health,
    pub backups: Option<DailyBackups>,
    pub token_auth: TokenAuth,
    pub body_budget: BodyBudget,
    pub admin_key: AdminKey,
    pub passwords: Passwords,
    pub visitor_limit: VisitorLimit,
    pub viewers: Viewers,
    pub card_cache: CardCache,
    pub metrics: Metrics,
    pub readiness: Readiness,
    pub connections: TaskTracker,
    pub settings: Settings,
    pub stopping: CancellationToken,
}

pub type App = Arc<AppState>;

impl AppState {
    pub fn new(store: Store, admin_key: AdminKey, settings: Settings, max_viewers: usize) -> Self {
        let ingest = Ingest::new(store.clone());
        let metrics = Metrics::new(ingest.metrics());
        let connector = Connector::new(store.clone(), ingest.clone(), settings.key.clone());
        let stopping = CancellationToken::new();
        let daily = |folder| {
            DailyBackups::new(store.clone(), folder, settings.key.clone(), stopping.clone())
        };
        Self {
            backups: settings.backup_folder.clone().map(daily),
            health: Health::new(store.clone(), ingest.clone(), connector.clone()),
            connector,
            token_auth: TokenAuth::new(store.clone(), settings.rate_limit),
            body_budget: BodyBudget::default(),
            passwords: Passwords::default(),
            visitor_limit: VisitorLimit::default(),
            viewers: Viewers::new(max_viewers),
            card_cache: CardCache::new(store.clone(), metrics.reused_cards.clone()),
            metrics,
            readiness: Readiness::default(),
            connections: TaskTracker::new(),
            stopping,
            store,
            ingest,
            admin_key,
            settings,
        }
    }
}
