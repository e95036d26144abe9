//! An HTTP client for one server and one credential.

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Body, Client, ClientBuilder, Method, RequestBuilder};
use serde_json::{Value, json};

use super::PATIENCE;

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub base_url: String,
    header: Option<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Api {
    /// Trusts no certificate authority; loading the system's would take most of a test's time.
    /// It drops an idle connection before the server would, which could be just as it is reused.
    pub fn client_builder() -> ClientBuilder {
        Client::builder()
            .pool_idle_timeout(std::time::Duration::from_secs(5))
            .no_proxy()
            .redirect(Policy::none())
            .timeout(PATIENCE)
            .tls_certs_only([])
    }

    pub fn new(base_url: String, client: ClientBuilder) -> Self {
        Self { client: client.build().unwrap(), base_url, header: None }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        Self { header: Some((name, value.to_owned())), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("x-ingest-token", token)
    }

    pub fn with_bearer(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn as_player(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Token {token}"))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.base_url));
        match &self.header {
            Some((name, value)) => request.header(*name, value),
            None => request,
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn ingest(&self, body: Value) -> Reply {
        self.post("/v1/ingest", body).await
    }

    pub async fn ingest_bytes(&self, body: impl Into<Body>) -> Reply {
        Reply::to(self.request(Method::POST, "/v1/ingest").body(body)).await
    }

    pub async fn post_form(&self, path: &str, fields: &(impl serde::Serialize + ?Sized)) -> Reply {
        Reply::to(self.request(Method::POST, path).form(fields)).await
    }

    pub async fn submit_listens(&self, listen_type: &str, payload: &[Value]) -> Reply {
        self.post("/1/submit-listens", json!({"listen_type": listen_type, "payload": payload}))
            .await
    }

    pub async fn send_plays(&self, plays: &[Value]) -> Reply {
        self.ingest(json!({"plays": plays})).await
    }

    /// Every row of `/v1/plays` or `/v1/song_stats`.
    pub async fn all(&self, list: &str, page_size: usize) -> Vec<Value> {
        let (mut rows, mut cursor) = (Vec::new(), String::new());
        loop {
            let page =
                self.get(&format!("/v1/{list}?limit={page_size}&cursor={cursor}")).await.json(200);
            rows.extend_from_slice(page[list].as_array().unwrap());
            match page["next"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return rows,
            }
        }
    }

    pub async fn stored_plays(&self) -> Vec<Value> {
        self.all("plays", 1000).await
    }

    /// One field of each play on the card at `path`.
    pub async fn card(&self, path: &str, field: &str) -> Vec<String> {
        let card = self.get(path).await.json(200);
        let plays = card["plays"].as_array().unwrap();
        plays.iter().map(|play| play[field].as_str().unwrap().to_owned()).collect()
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Self { status, headers, text: response.text().await? })
    }

    /// The body, given that the status is as expected.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn summary(&self) -> String {
        self.json(200)["summary"].as_str().unwrap().to_owned()
    }

    /// The message, given an error reply with the headers that its status calls for.
    #[track_caller]
    pub fn error(&self, status: u16) -> String {
        let body = self.json(status);
        match status {
            401 => assert!(self.header("www-authenticate").starts_with("Bearer")),
            429 | 503 => assert!(self.header("retry-after").parse::<u32>().unwrap() >= 1),
            _ => {}
        }
        body["error"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} in {self:?}")).to_str().unwrap()
    }
}
