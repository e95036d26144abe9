//! Serving HTTP from one function.

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

pub trait Site: Clone + Send + Sync + 'static {
    /// An error closes the connection unanswered.
    fn answer(
        self,
        request: Request<Bytes>,
    ) -> impl Future<Output = anyhow::Result<Response<String>>> + Send;
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Returns the site's address.
pub async fn serve(site: impl Site) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve_connection(stream, site.clone()));
        }
    });
    url
}

pub async fn serve_connection(stream: impl AsyncRead + AsyncWrite + Unpin, site: impl Site) {
    let service = service_fn(move |request: Request<Incoming>| {
        let site = site.clone();
        async move {
            let (head, body) = request.into_parts();
            site.answer(Request::from_parts(head, body.collect().await?.to_bytes())).await
        }
    });
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

pub fn method_of<Body>(request: &Request<Body>) -> &str {
    request.uri().path().rsplit('.').next().unwrap()
}

pub fn bearer_of<Body>(request: &Request<Body>) -> Option<&str> {
    request.headers().get("authorization")?.to_str().unwrap().strip_prefix("Bearer ")
}
