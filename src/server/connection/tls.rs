//! HTTPS from a certificate and a key on disk.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub fn load_tls(certificate_path: &Path, key_path: &Path) -> Result<TlsAcceptor> {
    let no_certificate =
        || format!("cannot read a PEM certificate from {}", certificate_path.display());
    let chain: Vec<_> = CertificateDer::pem_file_iter(certificate_path)
        .and_then(Iterator::collect)
        .with_context(no_certificate)?;
    ensure!(!chain.is_empty(), no_certificate());
    let key = PrivateKeyDer::from_pem_file(key_path)
        .with_context(|| format!("cannot read a PEM private key from {}", key_path.display()))?;

    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("--tls-cert and --tls-key do not make a pair")?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}
