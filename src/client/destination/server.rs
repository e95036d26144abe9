//! A spinslip server, or any other that keeps its contract.

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::Method;
use reqwest::header::AUTHORIZATION;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Destination;
use crate::client::Entry;
use crate::client::http::{Http, Secret, excerpt};
use crate::client::server_url::{INGEST_PATH, ServerUrl};
use crate::client::verdict::{Verdict, describe, explanation, judge};
use crate::model::{Batch, Checked, Play, Track};
use crate::services::listenbrainz::track_metadata;
use crate::wire::{MAX_BATCH_ITEMS, MAX_BODY_BYTES};

const TOKEN_HEADER: &str = "x-ingest-token";
const MAX_PAGE_ROWS: usize = 1000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub url: ServerUrl,
    pub account: String,
    token: Secret,
}

impl Server {
    /// Asks the server whose token this is.
    pub fn sign_in(http: &Http, url: ServerUrl, token: Secret) -> Result<Self> {
        #[derive(Deserialize)]
        struct Me {
            account: String,
            scope: Option<String>,
        }
        let (me, header) = (url.join("/v1/me")?, token.header()?);
        let reply = http
            .send(Method::GET, me.clone(), |request| request.header(TOKEN_HEADER, header))
            .map_err(|error| anyhow!("{error}; check the URL, and that the server is running"))?;
        let wrong_url = |sign: String| {
            anyhow!("{url} does not answer as a spinslip server; check the URL ({sign})")
        };
        match reply.status {
            200 => match serde_json::from_slice(&reply.body) {
                Ok(Me { scope: Some(scope), .. }) if scope == "read" => {
                    bail!("this token may only read; log in with one that may send plays")
                }
                Ok(Me { account, .. }) => Ok(Self { url, account: excerpt(&account), token }),
                Err(_) => Err(wrong_url("HTTP 200, but no account".to_owned())),
            },
            401 => {
                // The server answers 401 to a token on any unknown path, so that a phone keeps its
                // batch. Only the right path also answers 401 without one.
                let bare = http.send(Method::GET, me, |request| request)?;
                match bare.status {
                    401 if explanation(&bare).is_some() => {}
                    429 | 500.. => {}
                    status => return Err(wrong_url(format!("HTTP {status}"))),
                }
                bail!("{url} refused the token ({})", describe(&reply))
            }
            429 | 500.. => bail!("{url} cannot answer now; try again ({})", describe(&reply)),
            _ => Err(wrong_url(describe(&reply))),
        }
    }

    /// Lists the account's plays, newest first.
    pub fn list(&self, http: &Http, most: usize) -> Result<Vec<Checked<Play>>> {
        #[derive(Deserialize)]
        struct Page {
            plays: Vec<Checked<Play>>,
            next: Option<String>,
        }
        let (mut plays, mut cursor) = (Vec::new(), None::<String>);
        while plays.len() < most {
            let limit = (most - plays.len()).min(MAX_PAGE_ROWS).to_string();
            let mut query = vec![("limit", limit.as_str())];
            query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let page: Page = self.get(http, "/v1/plays", &query)?;
            cursor = page.next.filter(|_| !page.plays.is_empty());
            plays.extend(page.plays);
            if cursor.is_none() {
                break;
            }
        }
        Ok(plays)
    }

    pub(in crate::client) fn ingest(&self, http: &Http, batch: &Batch) -> Verdict {
        let answer = self.token.header().and_then(|token| {
            let url = self.url.join(INGEST_PATH)?;
            http.send(Method::POST, url, |request| request.header(TOKEN_HEADER, token).json(batch))
        });
        judge(batch, answer)
    }

    /// Says what is playing, or that nothing is.
    pub(in crate::client) fn announce(&self, http: &Http, playing: Option<&Track>) -> Result<()> {
        let (path, notice) = match playing.map(track_metadata) {
            Some(track) => (
                "/1/submit-listens",
                json!({"listen_type": "playing_now", "payload": [{"track_metadata": track}]}),
            ),
            None => ("/1/playing-now/delete", json!({"client": "spinslip"})),
        };
        let (url, token) = (self.url.join(path)?, self.token.bearer()?);
        let reply =
            http.send(Method::POST, url, |it| it.header(AUTHORIZATION, token).json(&notice))?;
        ensure!(reply.status == 200, describe(&reply));
        Ok(())
    }

    fn get<T: DeserializeOwned>(
        &self,
        http: &Http,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T> {
        let (url, token) = (self.url.join(path)?, self.token.header()?);
        let reply = http
            .send(Method::GET, url, |request| request.header(TOKEN_HEADER, token).query(query))?;
        ensure!(reply.status == 200, describe(&reply));
        serde_json::from_slice(&reply.body)
            .ok()
            .with_context(|| format!("{}{path} does not answer as a spinslip server", self.url))
    }
}

impl Destination for Server {
    fn batch_size(&self) -> usize {
        MAX_BATCH_ITEMS
    }

    fn count_that_fit(&self, entries: &[Entry]) -> usize {
        count_that_fit(entries.iter().filter_map(Entry::play))
    }

    fn seal(&self, entry: &Entry, _: i64) -> Result<Option<Entry>> {
        entry.play().map(|_| None).context("a server takes only plays")
    }

    fn send(&self, http: &Http, entries: &[Entry]) -> Verdict {
        let plays = entries.iter().filter_map(Entry::play).cloned().collect();
        self.ingest(http, &Batch { plays, ..Batch::default() })
    }
}

/// Counts the leading items that fit in one request. A checked item always fits by itself.
pub fn count_that_fit(items: impl IntoIterator<Item = impl Serialize>) -> usize {
    let mut body_bytes = json_bytes(&Batch::default());
    let fits = |item: &_| {
        body_bytes += json_bytes(item) + ",".len();
        body_bytes <= MAX_BODY_BYTES
    };
    items.into_iter().take(MAX_BATCH_ITEMS).take_while(fits).count()
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
