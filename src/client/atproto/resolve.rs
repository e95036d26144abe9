//! From a handle to its DID, and from the DID's document to the PDS.
//!
//! Every answer is untrusted, and the last one decides where a password is sent.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hickory_resolver::Resolver;
use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;
use reqwest::Method;
use serde_json::Value;
use url::Url;

use super::{Did, Handle};
use crate::client::ServerUrl;
use crate::client::http::{Http, excerpt, is_loopback, is_named_https};

pub struct Directories {
    pub plc: ServerUrl,
    /// The system's resolver is used if this is `None`.
    pub dns: Option<SocketAddr>,
    pub timeout: Duration,
}

pub struct Located {
    pub did: Did,
    pub pds: ServerUrl,
}

impl Directories {
    pub fn locate(&self, handle: &Handle) -> Result<Located> {
        let did = self.did_in_dns(handle).or_else(|in_dns| {
            self.did_on_web(handle).map_err(|on_web| anyhow!("{in_dns:#}, and {on_web:#}"))
        })?;
        let url = match did.as_str().strip_prefix("did:web:") {
            Some(host) => Url::parse(&format!("https://{host}/.well-known/did.json"))?,
            None => self.plc.join(&format!("/{did}"))?,
        };
        let document = serde_json::from_slice(&self.fetch(&url)?).unwrap_or_default();
        let pds = pds_in(&document, &did, handle, is_loopback(&url))
            .with_context(|| format!("the document of {did}"))?;
        Ok(Located { did, pds })
    }

    fn did_in_dns(&self, handle: &Handle) -> Result<Did> {
        let name = format!("_atproto.{handle}");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let texts = runtime.block_on(self.texts_at(&name));
        let texts = texts.with_context(|| format!("DNS gave no answer for {name}"))?;
        let mut dids: Vec<_> = texts.iter().filter_map(|text| text.strip_prefix("did=")).collect();
        dids.dedup();
        let [did] = dids[..] else { bail!("DNS has {} DIDs at {name}", dids.len()) };
        did_from(did, &name)
    }

    async fn texts_at(&self, name: &str) -> Result<Vec<String>> {
        let resolver = match self.dns {
            None => Resolver::builder_tokio()?,
            Some(address) => {
                let mut server = NameServerConfig::udp_and_tcp(address.ip());
                server.connections.iter_mut().for_each(|it| it.port = address.port());
                let config = ResolverConfig::from_name_servers(vec![server]);
                Resolver::builder_with_config(config, TokioRuntimeProvider::default())
            }
        };
        let resolver = resolver.build()?;
        // The last dot keeps the system's search domains out of it.
        let lookup = resolver.txt_lookup(format!("{name}."));
        let lookup = match tokio::time::timeout(self.timeout, lookup).await? {
            Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
            lookup => lookup?,
        };
        let texts = lookup.answers().iter().filter_map(|answer| match &answer.data {
            RData::TXT(text) => Some(String::from_utf8_lossy(&text.txt_data.concat()).into_owned()),
            _ => None,
        });
        Ok(texts.collect())
    }

    fn did_on_web(&self, handle: &Handle) -> Result<Did> {
        let url = Url::parse(&format!("https://{handle}/.well-known/atproto-did"))?;
        did_from(&String::from_utf8_lossy(&self.fetch(&url)?), url.as_str())
    }

    fn fetch(&self, url: &Url) -> Result<Vec<u8>> {
        let reply = Http::for_document(self.timeout).send(Method::GET, url.clone(), |it| it)?;
        ensure!(reply.status == 200, "{url} answered HTTP {}", reply.status);
        Ok(reply.body)
    }
}

fn did_from(text: &str, source: &str) -> Result<Did> {
    Did::try_from(text.trim().to_owned()).map_err(|why| anyhow!("what {source} holds is {why}"))
}

/// Only a document from this machine may name a PDS on this machine, and that one needs no TLS.
fn pds_in(document: &Value, did: &Did, handle: &Handle, is_local: bool) -> Result<ServerUrl> {
    ensure!(document["id"] == did.as_str(), "it does not describe that DID");
    let listed = |field: &str| document[field].as_array().into_iter().flatten();
    // Anybody can point a domain at any DID, so the DID must point back.
    let claimed = listed("alsoKnownAs").find_map(|name| name.as_str()?.strip_prefix("at://"));
    ensure!(
        claimed.is_some_and(|claimed| claimed.eq_ignore_ascii_case(handle.as_str())),
        "it does not claim that handle"
    );
    let is_pds = |service: &&Value| {
        let id = service["id"].as_str().unwrap_or_default();
        id.strip_prefix(did.as_str()).unwrap_or(id) == "#atproto_pds"
            && service["type"] == "AtprotoPersonalDataServer"
    };
    let endpoint = listed("service").find(is_pds).and_then(|it| it["serviceEndpoint"].as_str());
    let endpoint = endpoint.context("it names no PDS")?;
    let is_safe = |url: &Url| {
        url.path() == "/" && if is_loopback(url) { is_local } else { is_named_https(url) }
    };
    let pds = Url::parse(endpoint).ok().filter(is_safe);
    pds.and_then(|url| ServerUrl::try_from(String::from(url)).ok()).with_context(|| {
        format!("its PDS, {}, is not https:// and a domain name", excerpt(endpoint))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_document_may_send_the_password_only_to_an_https_origin() {
        let did = Did::try_from("did:web:me.test".to_owned()).unwrap();
        let handle = Handle::try_from("me.test".to_owned()).unwrap();
        for (endpoint, is_local, is_taken) in [
            ("https://pds.test:8443/", false, true),
            ("http://localhost:1", true, true),
            ("http://localhost:1", false, false),
            ("https://127.0.0.1", false, false),
            ("https://192.0.2.1", true, false),
            ("https://pds.localhost.", false, false),
            ("https://intranet", false, false),
            ("http://pds.test", true, false),
            ("https://pds.test/path", false, false),
            ("https://pds.test?query", false, false),
            ("https://pds.test@other.test", false, false),
            ("file:///", true, false),
        ] {
            let document = json!({"id": did, "alsoKnownAs": ["at://Me.test"], "service": [
                {"id": "#other", "type": "AtprotoPersonalDataServer", "serviceEndpoint": "https://other.test"},
                {"id": "did:web:me.test#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": endpoint},
            ]});
            let found = pds_in(&document, &did, &handle, is_local).ok().map(|it| it.to_string());
            assert_eq!(found.as_deref(), is_taken.then(|| endpoint.trim_end_matches('/')));
        }
    }
}
