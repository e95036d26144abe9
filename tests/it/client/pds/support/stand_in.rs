//! A PDS with one account, which errs as the real one does. The same scenarios hold both to that.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use chrono::Utc;
use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Value, json};
use uuid::Uuid;

use super::http::{Site, bearer_of, method_of};
use super::{JWT_SECRET, claims_of, jwt};

const DID: &str = "did:plc:standinstandinstandin234";

type Outcome<T = Value> = Result<T, (u16, &'static str)>;

#[derive(Clone)]
pub struct StandIn(Arc<Mutex<Account>>);

#[derive(Default)]
struct Account {
    public_url: String,
    handle: Value,
    app_password: Option<String>,
    refresh_tokens: HashSet<String>,
    is_deactivated: bool,
    /// By URI.
    records: BTreeMap<String, Value>,
}

impl StandIn {
    pub fn at(public_url: String) -> Self {
        Self(Arc::new(Mutex::new(Account { public_url, ..Account::default() })))
    }
}

impl Site for StandIn {
    async fn answer(self, request: Request<Bytes>) -> anyhow::Result<Response<String>> {
        let (status, text) = match self.0.lock().unwrap().call(&request) {
            Ok(reply) => (200, with_short_keys_first(&reply)),
            Err((status, name)) => (status, json!({"error": name}).to_string()),
        };
        Ok(Response::builder().status(status).body(text)?)
    }
}

impl Account {
    fn call(&mut self, request: &Request<Bytes>) -> Outcome {
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let query: HashMap<String, String> =
            serde_urlencoded::from_str(request.uri().query().unwrap_or_default()).unwrap();
        match method_of(request) {
            "createAccount" => {
                self.handle = body["handle"].clone();
                return Ok(self.new_session());
            }
            "createSession" => {
                let is_known = body["identifier"] == self.handle
                    && self.app_password.as_deref().is_some_and(|it| body["password"] == it);
                return is_known.then(|| self.new_session()).ok_or((401, "AuthenticationRequired"));
            }
            "refreshSession" => return self.refresh_token(request).map(|_| self.new_session()),
            "createRecord" | "putRecord" => return self.write_record(request, &body),
            "getRecord" if self.is_deactivated => return Err((400, "InvalidRequest")),
            "getRecord" => {
                let uri =
                    format!("at://{}/{}/{}", query["repo"], query["collection"], query["rkey"]);
                return self.records.get(&uri).cloned().ok_or((400, "RecordNotFound"));
            }
            "listRecords" => return Ok(self.page(&query)),
            "createAppPassword" => {
                self.app_password = Some(Uuid::new_v4().to_string());
                return Ok(json!({"password": self.app_password}));
            }
            "revokeAppPassword" => {
                self.app_password = None;
                self.refresh_tokens.clear();
            }
            "deleteSession" => _ = self.refresh_tokens.remove(self.refresh_token(request)?),
            "deactivateAccount" => self.is_deactivated = true,
            "activateAccount" => self.is_deactivated = false,
            path if path == format!("/{DID}") => {
                return Ok(super::document(DID, self.handle.as_str().unwrap(), &self.public_url));
            }
            _ => return Err((501, "MethodNotImplemented")),
        }
        Ok(json!({}))
    }

    fn new_session(&mut self) -> Value {
        let exp = Utc::now().timestamp() + 7200;
        let [access, refresh] = ["access", "refresh"].map(|scope| {
            jwt(&json!({"scope": scope, "exp": exp, "jti": Uuid::new_v4()}), JWT_SECRET)
        });
        self.refresh_tokens.insert(refresh.clone());
        json!({"did": DID, "accessJwt": access, "refreshJwt": refresh, "active": !self.is_deactivated})
    }

    fn refresh_token<'a>(&self, request: &'a Request<Bytes>) -> Outcome<&'a str> {
        if !request.body().is_empty() {
            return Err((400, "InvalidRequest"));
        }
        let token = token_for("refresh", request)?;
        self.refresh_tokens.contains(token).then_some(token).ok_or((400, "ExpiredToken"))
    }

    fn write_record(&mut self, request: &Request<Bytes>, body: &Value) -> Outcome {
        token_for("access", request)?;
        let [repo, collection, key] =
            ["repo", "collection", "rkey"].map(|it| body[it].as_str().unwrap());
        let uri = format!("at://{repo}/{collection}/{key}");
        if self.is_deactivated {
            return Err((401, "AccountDeactivated"));
        } else if repo != DID {
            return Err((403, "AccountNotFound"));
        } else if request.body().len() > 1_000_000 {
            return Err((413, "PayloadTooLargeError"));
        } else if self.records.contains_key(&uri) && method_of(request) == "createRecord" {
            return Err((500, "InternalServerError"));
        }
        self.records
            .insert(uri.clone(), json!({"uri": uri, "cid": "bafy", "value": body["record"]}));
        Ok(json!({"uri": uri, "cid": "bafy", "validationStatus": "unknown"}))
    }

    fn page(&self, query: &HashMap<String, String>) -> Value {
        let start = format!("at://{}/{}/", query["repo"], query["collection"]);
        let end = format!("{start}{}", query.get("cursor").map_or("~", String::as_str));
        let page = self.records.range(start..end).rev().take(query["limit"].parse().unwrap());
        let (uris, records): (Vec<_>, Vec<_>) = page.unzip();
        json!({"records": records, "cursor": uris.last().and_then(|uri| uri.rsplit('/').next())})
    }
}

fn token_for<'a>(scope: &str, request: &'a Request<Bytes>) -> Outcome<&'a str> {
    let token = bearer_of(request).ok_or((401, "AuthMissing"))?;
    match claims_of(token) {
        claims if claims["scope"] != scope => Err((400, "InvalidToken")),
        claims if claims["exp"].as_i64() < Some(Utc::now().timestamp()) => {
            Err((400, "ExpiredToken"))
        }
        _ => Ok(token),
    }
}

/// A PDS keeps records as CBOR, whose order of keys is not the one that was sent.
fn with_short_keys_first(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(name, _)| (name.len(), *name));
            let field = |(name, it)| format!("{}:{}", json!(name), with_short_keys_first(it));
            format!("{{{}}}", fields.into_iter().map(field).collect::<Vec<_>>().join(","))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(with_short_keys_first).collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}
