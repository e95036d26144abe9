//! DNS and every HTTPS site, on loopback. The client is sent here for both, and so reaches no other.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex};

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::TXT;
use hickory_resolver::proto::rr::{RData, Record};
use hyper::body::Bytes;
use hyper::{Request, Response};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UdpSocket};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use super::http::{Site, listen, serve_connection};
use super::{HANDLE, Machine, Relay};

pub struct Internet {
    settings: [(&'static str, String); 3],
    zone: Zone,
    web: Web,
}

/// The TXT records of the handle.
type Zone = Arc<Mutex<Vec<String>>>;

/// `https://pds.test` is the relay.
#[derive(Clone)]
struct Web {
    pages: Arc<Mutex<HashMap<String, (u16, String)>>>,
    pds: Relay,
}

impl Internet {
    pub async fn start(machine: &Machine, relay: &Relay) -> Self {
        let (zone, web) = (Zone::default(), Web { pages: Arc::default(), pds: relay.clone() });
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let dns = socket.local_addr().unwrap().to_string();
        tokio::spawn(answer_dns(socket, zone.clone()));

        let names = [HANDLE, "moved.test", "plc.test", "pds.test"].map(String::from);
        let issued = rcgen::generate_simple_self_signed(names).unwrap();
        let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![issued.cert.der().clone()], key).unwrap();
        let (tls, site) = (TlsAcceptor::from(Arc::new(config)), web.clone());
        let (listener, proxy) = listen().await;
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer_tunnel(stream, tls.clone(), site.clone()));
            }
        });
        let settings = [
            ("SPINSLIP_DNS_SERVER", dns),
            ("ALL_PROXY", proxy),
            ("SSL_CERT_FILE", machine.file(issued.cert.pem())),
        ];
        Self { settings, zone, web }
    }

    pub fn connect<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.settings.clone()).env("SPINSLIP_PLC_URL", "https://plc.test")
    }

    pub fn set_txt(&self, texts: &[&str]) {
        *self.zone.lock().unwrap() = texts.iter().map(ToString::to_string).collect();
    }

    /// `place` is a host and a path. The text of a redirect is where it leads.
    pub fn set_page(&self, place: &str, status: u16, text: impl ToString) {
        self.web.pages.lock().unwrap().insert(place.into(), (status, text.to_string()));
    }
}

impl Site for Web {
    async fn answer(self, request: Request<Bytes>) -> anyhow::Result<Response<String>> {
        let host = request.headers()["host"].to_str()?;
        if host == "pds.test" {
            return self.pds.answer(request).await;
        }
        let page = self.pages.lock().unwrap().get(&format!("{host}{}", request.uri())).cloned();
        let (status, text) = page.unwrap_or((404, String::new()));
        let reply = Response::builder().status(status);
        Ok(if status == 302 { reply.header("location", &text) } else { reply }.body(text)?)
    }
}

async fn answer_tunnel(stream: TcpStream, tls: TlsAcceptor, web: Web) -> std::io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    serve_connection(tls.accept(stream).await?, web).await;
    Ok(())
}

async fn answer_dns(socket: UdpSocket, zone: Zone) {
    let mut packet = [0; 1500];
    while let Ok((length, sender)) = socket.recv_from(&mut packet).await {
        let mut message = Message::from_vec(&packet[..length]).unwrap().into_response();
        let name = message.queries[0].name().clone();
        if name.to_ascii().eq_ignore_ascii_case(&format!("_atproto.{HANDLE}.")) {
            for text in zone.lock().unwrap().clone() {
                message.add_answer(Record::from_rdata(
                    name.clone(),
                    0,
                    RData::TXT(TXT::try_from(text).unwrap()),
                ));
            }
        }
        if message.answers.is_empty() {
            message.metadata.response_code = ResponseCode::NXDomain;
        }
        socket.send_to(&message.to_vec().unwrap(), sender).await.unwrap();
    }
}
