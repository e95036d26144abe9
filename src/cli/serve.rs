//! `spinslip serve`

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;
use clap::value_parser;
use futures_util::future::OptionFuture;
use tokio::net::TcpListener;
use url::Url;

use super::admin_token::{configured_key, generated_key};
use super::backup_folder::BackupFolderArg;
use super::database::{DatabaseArgs, Purpose};
use super::logging::LogArgs;
use super::signals::stop_signal;
use super::welcome::welcome;
use crate::connections::AllowedUrls;
use crate::jobs::covers::{CoverHosts, CoverSettings, DEFAULT_COVER_HOSTS};
use crate::server::{self, Settings, load_tls};
use crate::services::musicbrainz::{COVER_ART_ARCHIVE_URL, MUSICBRAINZ_URL};
use crate::store::Store;

#[derive(clap::Args)]
#[command(
    after_help = "SPINSLIP_JWT_SECRET (at least 32 bytes) signs admin tokens. If it is unset, \
    a secret is generated and kept in the database. SPINSLIP_SECRET_KEY (at least 16 bytes) \
    encrypts the credentials of connections. If it is unset, a key is kept in the data folder."
)]
pub struct Args {
    /// The address to listen on
    #[arg(
        long,
        value_name = "HOST:PORT",
        env = "SPINSLIP_LISTEN",
        default_value = "127.0.0.1:3345"
    )]
    listen: String,

    /// Where clients reach this server, if through a proxy or by name
    #[arg(long, value_name = "URL", env = "SPINSLIP_PUBLIC_URL", value_parser = parse_public_url)]
    public_url: Option<String>,

    /// Also serve /metrics here, with no token; keep it to a private network
    #[arg(long, value_name = "HOST:PORT", env = "SPINSLIP_METRICS_LISTEN")]
    metrics_listen: Option<String>,

    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", env = "SPINSLIP_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", env = "SPINSLIP_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Requests a minute for each token, 0 for no limit
    #[arg(long, value_name = "N", env = "SPINSLIP_RATE_LIMIT", default_value_t = 600)]
    rate_limit: u32,

    /// Close a connection that makes no progress for this long
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_STALL_TIMEOUT", default_value_t = 15, value_parser = value_parser!(u64).range(1..=600))]
    stall_timeout: u64,

    /// Where artwork may be fetched from, with commas between, or `none`
    #[arg(long, value_name = "HOSTS", env = "SPINSLIP_COVER_HOSTS", default_value = DEFAULT_COVER_HOSTS)]
    cover_hosts: CoverHosts,

    /// Where albums are searched for, for the accounts that have covers looked up
    #[arg(long, value_name = "URL", env = "SPINSLIP_MUSICBRAINZ_URL", default_value = MUSICBRAINZ_URL, value_parser = parse_plain_url)]
    musicbrainz_url: Url,

    /// Where their covers are fetched from; nothing is looked up unless --cover-hosts allows it
    #[arg(long, value_name = "URL", env = "SPINSLIP_COVER_ART_ARCHIVE_URL", default_value = COVER_ART_ARCHIVE_URL, value_parser = parse_plain_url)]
    cover_art_archive_url: Url,

    /// Where members may send their listens and alerts, beyond each service's own address; with commas between
    #[arg(long, value_name = "URLS", env = "SPINSLIP_MEMBER_URLS")]
    member_urls: Option<AllowedUrls>,

    #[command(flatten)]
    backups: BackupFolderArg,

    /// Make no daily backups
    #[arg(long, env = "SPINSLIP_NO_BACKUPS", value_parser = BoolishValueParser::new())]
    no_backups: bool,

    #[command(flatten)]
    database: DatabaseArgs,

    /// The most connections to the database
    #[arg(long, value_name = "N", env = "SPINSLIP_POOL_SIZE", default_value_t = 12, value_parser = value_parser!(u32).range(1..=90))]
    pool_size: u32,

    /// Serve from a database with fsync off, because its storage makes commits durable another way
    #[arg(long, env = "SPINSLIP_ALLOW_FSYNC_OFF", value_parser = BoolishValueParser::new())]
    allow_fsync_off: bool,

    #[command(flatten)]
    log: LogArgs,
}

pub async fn run(args: Args) -> Result<()> {
    args.log.init();
    // Whatever can be wrong without the database fails before that is started.
    let configured_key = configured_key()?;
    let settings = args.settings()?;
    let listener = TcpListener::bind(&args.listen)
        .await
        .with_context(|| format!("cannot listen on {} (--listen, SPINSLIP_LISTEN)", args.listen))?;
    let address = listener.local_addr()?;
    let metrics_listener =
        OptionFuture::from(args.metrics_listen.as_deref().map(listen_for_metrics));
    let metrics_listener = metrics_listener.await.transpose()?;

    let serve = async |store: &Store| {
        check_durability(store, args.allow_fsync_off).await?;
        let admin_key = match configured_key {
            Some(key) => key,
            None => generated_key(store).await?,
        };
        // A read-only database must not stop the start.
        let _ = store.set_key_id(settings.key.id()).await;
        let backup_folder = settings.backup_folder.as_ref();
        let _ = store.set_backup_folder(backup_folder.map(ToString::to_string).as_deref()).await;
        let stop = stop_signal()?;
        tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");
        welcome(store, &args.database, backup_folder, &base_url(&settings, address)).await?;
        server::serve(listener, metrics_listener, store.clone(), admin_key, settings, stop).await;
        Ok(())
    };
    args.database.with_store_for(Purpose::Server { connections: args.pool_size }, serve).await
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let tls_files = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        Ok(Settings {
            public_url: self.public_url.clone(),
            covers: CoverSettings {
                hosts: self.cover_hosts.clone(),
                musicbrainz_url: self.musicbrainz_url.clone(),
                archive_url: self.cover_art_archive_url.clone(),
            },
            key: Arc::new(self.database.key_source()?),
            backup_folder: self.backups.find(&self.database)?.filter(|_| !self.no_backups),
            member_urls: self.member_urls.clone().unwrap_or_default(),
            rate_limit: NonZeroU32::new(self.rate_limit),
            stall_timeout: Duration::from_secs(self.stall_timeout),
            tls: tls_files.map(|(certificate, key)| load_tls(certificate, key)).transpose()?,
        })
    }
}

async fn listen_for_metrics(address: &str) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).await.with_context(|| {
        format!("cannot listen on {address} (--metrics-listen, SPINSLIP_METRICS_LISTEN)")
    })?;
    tracing::info!(metrics_address = %listener.local_addr()?, "listening for scrapes");
    Ok(listener)
}

pub fn parse_public_url(text: &str) -> Result<String, &'static str> {
    Ok(parse_plain_url(text)?.as_str().trim_end_matches('/').to_owned())
}

fn parse_plain_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && (url.password(), url.query(), url.fragment()) == (None, None, None)
    };
    Url::parse(text).ok().filter(is_plain).ok_or("expected a URL such as https://plays.example.com")
}

fn base_url(settings: &Settings, mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
    }
    let scheme = if settings.tls.is_some() { "https" } else { "http" };
    settings.public_url.clone().unwrap_or_else(|| format!("{scheme}://{address}"))
}

async fn check_durability(store: &Store, allow_fsync_off: bool) -> Result<()> {
    let durability = store.durability().await?;
    ensure!(
        durability.fsync || allow_fsync_off,
        "the database has fsync off, so a power cut could lose plays that got a 200; turn it on, or \
         pass --allow-fsync-off if its storage makes commits durable another way"
    );
    if !durability.full_page_writes {
        tracing::warn!(
            "the database has full_page_writes off, which is safe only on storage that never tears a page"
        );
    }
    Ok(())
}
